"""Everything that one film shows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from oomdp.core.errors import InputError
from oomdp_perception.appearance import Appearance, Backdrop, Edge, Look, Pair, Screen
from oomdp_perception.discovery.control import SURE, Control, find_controls, moves_with_view
from oomdp_perception.discovery.families import (
    Family,
    find_families,
    merge_recoloured,
    split_look_alikes,
    without_fringes,
)
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.layout import find_field, find_meters, find_scroll
from oomdp_perception.discovery.roles import (
    MOVER,
    PLAYFIELD,
    SCENERY,
    STILL,
    describe,
    is_part,
    role,
)
from oomdp_perception.discovery.sightings import separate, sight, still_colours
from oomdp_perception.discovery.trails import Sighting, link
from oomdp_perception.screenshots.alignment import find_edges
from oomdp_perception.sprites.segments import name

PLAYER, STRANGER = "player", "stranger"
MAX_DRAFTED_CLASSES = 32
_RARE_TICKS = 60
_EDGE_PIXELS = 12
_EXAMPLES = 6


class Findings(NamedTuple):
    """`notes` describe each class, and `examples` are frames that show it.

    `displays` are the boxes outside the field of play, where the score and the meters are.
    """

    appearance: Appearance
    control: Control
    notes: dict[str, str]
    examples: dict[str, list[int]]
    displays: tuple[tuple[int, int, int, int], ...]
    doubts: list[str]


def study(film: Film, game: str) -> Findings:
    """Raises InputError, with the reason, if the film shows no player."""
    background = tuple(Backdrop(colour=name(colour)) for colour in film.colours)
    screen = Screen(
        film.width, film.height, film.columns, False, False, background, blocks=film.blocks()
    )
    screen = replace(screen, still_colours=still_colours(film, screen))
    groups = sight(film, screen)
    rough = link(groups.ticks, film.starts)
    field = find_field(film, rough)
    moving = {seen.sprite for trail in rough if trail.travels for _, seen in trail.changes}
    sightings = separate(groups, field, moving)
    families = find_families(link(sightings.ticks, film.starts))
    scroll, shifts = find_scroll(film, field)
    controls = find_controls(
        film, [f for f in families if f.ticks >= _RARE_TICKS and f.lively], shifts
    )
    if not controls:
        raise InputError(
            f"{game}: nothing on the screen answers the joystick in {len(film):,} frames, as in a "
            "first-person or board game; try more --frames, or write a profile by hand"
        )
    player, others = _cast(film, controls[0].player, families)
    named, roles = _name(film, player, others, shifts, Counter(trail.end for trail in rough))
    looks = {n: describe(f, roles[n], sightings.ages, player=f is player) for n, f in named.items()}
    looks = _apart_from_twins(looks, player, (film.width, film.height))
    movers = [looks[n] for n in named if roles[n] == MOVER]
    flicker = sorted(look.flicker for look in movers)[len(movers) // 2]
    looks[STRANGER] = Look(colours=(), unmatched=True, flicker=flicker, linger=0)
    notes = {n: _note(film, family, roles[n], looks[n]) for n, family in named.items()}
    notes |= dict.fromkeys(looks.keys() - notes.keys(), "looks like the player, but stays put")
    notes[STRANGER] = "any other sprite, until training gives it a class"
    examples = {n: _examples(named[n]) if n in named else [] for n in looks}
    wrap = not scroll and any(_wraps(family, film.columns) for family in others if family.moves)
    screen = replace(screen, wrap=wrap, edges=film_edges(film), field=field, scroll=scroll)
    meters = {f"bar{i}": meter for i, meter in enumerate(find_meters(film, field), 1)}
    bands = (0, 0, film.width, field[0]), (0, field[1] + 1, film.width, film.height - field[1] - 1)
    return Findings(
        Appearance(screen, looks, meters),
        controls[0],
        {n: notes[n] for n in looks},
        examples,
        tuple(band for band in bands if band[3]),
        _doubts(film, named, controls),
    )


def film_edges(film: Film) -> tuple[Edge, ...]:
    return find_edges([film.picture(frame) for frame in film.sampled[::3]])


def _cast(film: Film, player: Family, families: Sequence[Family]) -> tuple[Family, list[Family]]:
    """The player, with his shapes in other colours unless those show beside him; and the rest."""
    rest = [family for family in families if family is not player]
    player, *others = split_look_alikes(player, film.ticks)
    present, own = player.counts(film.ticks), [player]
    for family in rest:
        alike = family.main.telling and family.main in player.outlines
        beside = (
            sum(n for n, shown in zip(family.counts(film.ticks), present) if shown) if alike else 0
        )
        (own if alike and 2 * beside < family.ticks else others).append(family)
    return without_fringes(Family.joined(own), others), merge_recoloured(others)


def _name(
    film: Film,
    player: Family,
    others: Sequence[Family],
    shifts: NDArray[np.int64],
    ends: Counter[int],
) -> tuple[dict[str, Family], dict[str, str]]:
    """The families that become classes, and their roles, by name."""
    kinds = {
        family: role(film, family, player, ends, moves_with_view(film, family, shifts))
        for family in others
    }
    taken = {c for f in (player, *others) if kinds.get(f, MOVER) == MOVER for c in f.colours}
    for family in (family for family, kind in kinds.items() if kind == PLAYFIELD):
        kinds[family] = None if taken.isdisjoint(family.colours) else SCENERY
    kept = [family for family in others if kinds[family]][: MAX_DRAFTED_CLASSES - 1]
    things = [family for family in kept if kinds[family] != SCENERY and not family.blocky]
    kinds |= {f: SCENERY for f in things if any(is_part(f, whole) for whole in things)}
    named, roles = {PLAYER: player}, {PLAYER: MOVER}
    for kind in (MOVER, STILL, SCENERY):
        for number, family in enumerate((f for f in kept if kinds[f] == kind), 1):
            named[f"{kind}{number}"], roles[f"{kind}{number}"] = family, kind
    return named, roles


def _apart_from_twins(looks: dict[str, Look], player: Family, size: Pair) -> dict[str, Look]:
    """Confine the player to his columns or rows, if a copy of him stands outside them."""
    idle = [t for t in player.trails if not t.travels and t.end - t.start > _RARE_TICKS]
    own, copies = player.sightings(player.travellers), player.sightings(idle)
    for axis, key in enumerate(("columns", "rows") if own else ()):
        middles = sorted(_middle(seen, axis) for _, seen in own)
        first, last = middles[0] - _EDGE_PIXELS, middles[-1] + _EDGE_PIXELS
        if not player.axes[axis] and any(not first <= _middle(s, axis) <= last for _, s in copies):
            span = max(first, 0), min(last, size[axis] - 1)
            return looks | {PLAYER: replace(looks[PLAYER], **{key: span}), "twin": looks[PLAYER]}
    return looks


def _middle(seen: Sighting, axis: int) -> int:
    return seen.box[axis] + seen.box[axis + 2] // 2


def _examples(family: Family) -> list[int]:
    ticks = sorted(
        {tick for tick, seen in family.sightings() if seen.sprite.outline == family.main}
    )
    return [TICK * (tick + 1) - 1 for tick in ticks[:: len(ticks) // _EXAMPLES + 1]]


def _note(film: Film, family: Family, kind: str, look: Look) -> str:
    ways = {(True, False): "moves across", (False, True): "moves up and down"}
    what = {STILL: "stays put", SCENERY: "is no object of its own, and is left to the terrain"}
    counts = family.counts(film.ticks)
    note = what.get(kind) or ways.get(family.axes, "moves in every direction")
    note += f"; seen {sum(map(bool, counts)) / film.ticks:.0%} of the time"
    return (
        note
        + f", up to {max(counts)} at once" * (max(counts) > 1)
        + "; flickers" * (look.flicker > 1)
    )


def _wraps(family: Family, columns: Pair) -> bool:
    """Whether it keeps leaving by one side and turning up, on the same row, at the other."""

    def side(seen: Sighting) -> int:
        x, _, w, _ = seen.box
        return (x + w > columns[1] - _EDGE_PIXELS) - (x < columns[0] + _EDGE_PIXELS)

    ends = [(t.end, t.changes[-1][1]) for t in family.travellers if side(t.changes[-1][1])]
    starts = [t.changes[0] for t in family.travellers]
    back = sum(
        any(
            side(new) == -side(old) and abs(new.y - old.y) <= 3 and abs(start - end) <= 12
            for start, new in starts
        )
        for end, old in ends
    )
    return back >= 3 and 2 * back > len(ends)


def _doubts(film: Film, named: dict[str, Family], controls: list[Control]) -> list[str]:
    best, doubts = controls[0], []
    if best.evidence < SURE or not best.ways:
        doubts.append("The player answers the joystick only faintly, and may be the wrong object.")
    for cls, family in named.items():
        if cls != PLAYER and any(rival.player.main in family.outlines for rival in controls[1:]):
            doubts.append(
                f"{cls} answers the joystick too: it may follow the player, or be part of it."
            )
    counts = named[PLAYER].counts(film.ticks)
    if 2 * sum(map(bool, counts)) < film.ticks:
        doubts.append("The player was in sight less than half the time; it may have other forms.")
    if rare := [cls for cls, family in named.items() if family.ticks < _RARE_TICKS]:
        doubts.append(f"Seen for under {_RARE_TICKS * TICK} frames: {', '.join(rare)}.")
    if len(named) == MAX_DRAFTED_CLASSES:
        doubts.append(f"Only the {MAX_DRAFTED_CLASSES} commonest classes are kept.")
    return [
        *doubts,
        "What random play did not reach, such as later levels, gets classes in training.",
    ]

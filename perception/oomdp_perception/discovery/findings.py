"""Running the steps of discovery on one film, and gathering what they find."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from oomdp_perception.appearance import Appearance, Backdrop, ClassSpec, Edge, Pair, Screen
from oomdp_perception.detection import Box
from oomdp_perception.discovery.control import Control, find_controls, moves_with_view
from oomdp_perception.discovery.describing import describe
from oomdp_perception.discovery.families import (
    Family,
    find_families,
    merge_recoloured,
    split_look_alikes,
    without_fringes,
)
from oomdp_perception.discovery.film import TICK, Film, last_frame
from oomdp_perception.discovery.layout import find_field, find_meters, find_scroll
from oomdp_perception.discovery.roles import Role, is_part, role_of
from oomdp_perception.discovery.sightings import find_sightings, separate_overlaps, still_colours
from oomdp_perception.discovery.tracklets import PlacedSprite, link
from oomdp_perception.screenshots.alignment import find_edges
from oomdp_perception.sprites.segments import SpriteImage, colour_name
from oomdp_perception.tracking.responses import SURE

PLAYER, STRANGER, TWIN = "player", "stranger", "twin"
MAX_DRAFTED_CLASSES = 32
# A family that is seen for fewer ticks is rare, and is not taken for the player.
_RARE_TICKS = 60
# A sprite within this many pixels of a limit counts as being at it.
_EDGE_PIXELS = 12
# An object that wraps comes back within this many ticks, and this many rows of where it left.
_WRAP_TICKS, _WRAP_ROWS = 12, 3
_EXAMPLES = 6


class Findings(NamedTuple):
    """What discovery found in one film."""

    appearance: Appearance
    control: Control | None  # None if nothing answers the joystick
    notes: dict[str, str]  # a description of each class, for a person to read
    examples: dict[str, list[int]]  # for each class, the numbers of some frames that show it
    displays: tuple[Box, ...]  # the parts of the screen outside the field, with score and meters
    doubts: list[str]  # sentences on what may be wrong


class _Class(NamedTuple):
    """A family that has become a class."""

    family: Family
    role: Role


def study(film: Film) -> Findings:
    """Discover the game's appearance, and guess at its player."""
    screen = _plain_screen(film)
    groups = find_sightings(film, screen)
    # Tracklets of groups that may still be overlaps are good enough to find the field by.
    rough = link(groups.ticks, film.starts)
    field = find_field(film, rough)
    moving = {placed.sprite for each in rough if each.travels for _, placed in each.changes}
    sightings = separate_overlaps(groups, field, moving)
    families = find_families(link(sightings.ticks, film.starts))

    scroll, shifts = find_scroll(film, field)
    candidates = [family for family in families if family.ticks >= _RARE_TICKS and family.lively]
    controls = find_controls(film, candidates, shifts)
    if controls:
        player, others = _player_and_others(film, controls[0].player, families)
    else:
        player, others = None, merge_recoloured(families)
    endings = Counter(tracklet.end for tracklet in rough)
    classes = _name_classes(player, _assign_roles(film, player, others, shifts, endings))
    specs = _specs(film, classes, sightings.ages)

    wrap = not scroll and any(_wraps(family, film.columns) for family in others if family.moves)
    screen = replace(screen, wrap=wrap, edges=film_edges(film), field=field, scroll=scroll)
    meters = {f"bar{number}": meter for number, meter in enumerate(find_meters(film, field), 1)}
    return Findings(
        appearance=Appearance(screen, specs, meters),
        control=controls[0] if controls else None,
        notes={cls: _note(film, cls, classes, spec) for cls, spec in specs.items()},
        examples={cls: _examples(classes[cls].family) if cls in classes else [] for cls in specs},
        displays=_displays(film, field),
        doubts=_doubts(film, classes, controls),
    )


def film_edges(film: Film) -> tuple[Edge, ...]:
    """`screen.edges` for the film's game."""
    return find_edges([film.picture(frame) for frame in film.sampled[::3]])


def _plain_screen(film: Film) -> Screen:
    """The keys of `[screen]` that cutting frames into sprites needs."""
    screen = Screen(
        film.width,
        film.height,
        columns=film.columns,
        rooms=False,
        by_shape=True,
        background=tuple(Backdrop(colour=colour_name(colour)) for colour in film.colours),
        blocks=film.blocks(),
    )
    return replace(screen, still_colours=still_colours(film, screen))


def _player_and_others(
    film: Film, controlled: Family, families: Sequence[Family]
) -> tuple[Family, list[Family]]:
    """The player's whole family, and the rest.

    A family of the player's shape in other colours is the player too, unless both show at once.
    """
    player, *others = split_look_alikes(controlled, film.ticks)
    in_sight, own = player.counts(film.ticks), [player]
    for family in families:
        if family is controlled:
            continue
        if _looks_like(family, player):
            beside = sum(n for n, shown in zip(family.counts(film.ticks), in_sight) if shown)
            if 2 * beside < family.ticks:
                own.append(family)
                continue
        others.append(family)
    return without_fringes(Family.joined(own), others), merge_recoloured(others)


def _looks_like(family: Family, player: Family) -> bool:
    """Whether it has one of the player's outlines, or the top of one, as in water."""
    top = family.main
    if not top.is_distinctive:
        return False
    if top in player.outlines:
        return True
    if family.colours.isdisjoint(player.colours):
        return False
    return any(pose.has_top(top) for pose in player.outlines)


def _assign_roles(
    film: Film,
    player: Family | None,
    others: Sequence[Family],
    shifts: NDArray[np.int64],
    endings: Counter[int],
) -> dict[Family, Role]:
    """The roles of those of `others` that become classes, in the same order."""
    found = {
        family: role_of(film, family, player, endings, moves_with_view(film, family, shifts))
        for family in others
    }
    movers = [family for family in others if found[family] == Role.MOVER]
    movers += [player] if player else []
    moving_colours = {colour for family in movers for colour in family.colours}
    roles: dict[Family, Role] = {}
    for family, role in found.items():
        if role == Role.PLAYFIELD:
            # It needs a class only to keep it from passing for a mover of its colour.
            role = None if moving_colours.isdisjoint(family.colours) else Role.SCENERY
        if role and len(roles) < MAX_DRAFTED_CLASSES - 1:
            roles[family] = role
    objects = [f for f, role in roles.items() if role != Role.SCENERY and not f.blocky]
    wholes = [player, *objects] if player else objects
    for family in objects:
        if any(is_part(family, whole) for whole in wholes):
            roles[family] = Role.SCENERY
    return roles


def _name_classes(player: Family | None, roles: dict[Family, Role]) -> dict[str, _Class]:
    """The classes from front to back, each named by its role and a number."""
    classes = {PLAYER: _Class(player, Role.MOVER)} if player else {}
    for role in (Role.MOVER, Role.STILL, Role.SCENERY):
        families = [family for family in roles if roles[family] == role]
        for number, family in enumerate(families, 1):
            classes[f"{role}{number}"] = _Class(family, role)
    return classes


def _specs(
    film: Film, classes: dict[str, _Class], ages: Mapping[SpriteImage, Counter[int]]
) -> dict[str, ClassSpec]:
    """The profile's classes: those found, the player's twin if it has one, and the stranger."""
    specs = {
        cls: describe(family, role, ages, is_player=cls == PLAYER)
        for cls, (family, role) in classes.items()
    }
    if PLAYER in classes:
        if limits := _limits_apart_from_twin(film, classes[PLAYER].family):
            specs[TWIN] = specs[PLAYER]
        specs[PLAYER] = replace(specs[PLAYER], estimate="guess", **limits)
    else:
        specs = {PLAYER: ClassSpec(colours=(), estimate="guess"), **specs}
    flickers = sorted(specs[cls].flicker for cls in classes if classes[cls].role == Role.MOVER)
    median_flicker = flickers[len(flickers) // 2] if flickers else 1
    specs[STRANGER] = ClassSpec(colours=(), unmatched=True, flicker=median_flicker, linger=0)
    return specs


def _limits_apart_from_twin(film: Film, player: Family) -> dict[str, Pair]:
    """The `columns` or `rows` that the player keeps to, if a still copy stands outside them."""
    idle = [t for t in player.tracklets if not t.travels and t.duration > _RARE_TICKS]
    own, copies = player.sightings(player.travellers), player.sightings(idle)
    if not own:
        return {}
    for axis, (key, side) in enumerate((("columns", film.width), ("rows", film.height))):
        middles = [placed.middle[axis] for _, placed in own]
        first, last = min(middles) - _EDGE_PIXELS, max(middles) + _EDGE_PIXELS
        copy_outside = any(not first <= placed.middle[axis] <= last for _, placed in copies)
        if copy_outside and not player.axes[axis]:
            return {key: (max(first, 0), min(last, side - 1))}
    return {}


def _wraps(family: Family, columns: Pair) -> bool:
    """Whether it keeps leaving by one side and turning up, on the same row, at the other."""
    first, last = columns

    def side(placed: PlacedSprite) -> int:
        """-1 at the left edge, 1 at the right, and 0 at neither or both."""
        at_left, at_right = (
            placed.x < first + _EDGE_PIXELS,
            placed.x + placed.w > last - _EDGE_PIXELS,
        )
        if at_left == at_right:
            return 0
        return 1 if at_right else -1

    leaving = [tracklet for tracklet in family.travellers if side(tracklet.last)]
    entries = [(each.start, each.first.y, side(each.first)) for each in family.travellers]
    returned = 0
    for tracklet in leaving:
        row, opposite = tracklet.last.y, -side(tracklet.last)
        if any(
            at == opposite
            and abs(y - row) <= _WRAP_ROWS
            and abs(tick - tracklet.end) <= _WRAP_TICKS
            for tick, y, at in entries
        ):
            returned += 1
    return returned >= 3 and 2 * returned > len(leaving)


def _displays(film: Film, field: Pair) -> tuple[Box, ...]:
    """The bands of the screen above and below the field."""
    first, last = field
    bands = (0, first), (last + 1, film.height - last - 1)
    return tuple((0, top, film.width, rows) for top, rows in bands if rows)


def _examples(family: Family) -> list[int]:
    """The numbers of a few frames, spread over the film, that show it in its usual pose."""
    usual = family.main
    ticks = sorted({tick for tick, placed in family.sightings() if placed.sprite.outline == usual})
    return [last_frame(tick) for tick in ticks[:: len(ticks) // _EXAMPLES + 1]]


def _note(film: Film, cls: str, classes: dict[str, _Class], spec: ClassSpec) -> str:
    """A description of one class, for a person to read."""
    if cls == STRANGER:
        return "any other sprite, until training gives it a class"
    if cls == TWIN:
        return "looks like the player, but stays put"
    if cls not in classes:
        return "none, since nothing was seen to answer the joystick"
    family, role = classes[cls]
    by_role = {
        Role.STILL: "stays put",
        Role.SCENERY: "is no object of its own, and is left to the terrain",
    }
    by_axes = {(True, False): "moves across", (False, True): "moves up and down"}
    note = by_role.get(role) or by_axes.get(family.axes, "moves in every direction")
    counts = family.counts(film.ticks)
    note += f"; seen {np.count_nonzero(counts) / film.ticks:.0%} of the time"
    if max(counts) > 1:
        note += f", up to {max(counts)} at once"
    if spec.flicker > 1:
        note += "; flickers"
    return note


def _player_doubts(film: Film, classes: dict[str, _Class], controls: list[Control]) -> list[str]:
    if not controls:
        return [
            "Nothing answers the joystick, as with a fixed gun, a first-person view or a board. "
            "States have no player, and the agent plays by its values, unless training finds one."
        ]
    best, *rivals = controls
    doubts = []
    if best.evidence < SURE or not best.directions:
        doubts.append("The player answers the joystick only faintly, and may be the wrong object.")
    for cls, (family, _) in classes.items():
        if cls != PLAYER and any(rival.player.main in family.outlines for rival in rivals):
            doubts.append(
                f"{cls} answers the joystick too: it may follow the player, or be part of it."
            )
    if 2 * np.count_nonzero(classes[PLAYER].family.counts(film.ticks)) < film.ticks:
        doubts.append("The player was in sight less than half the time; it may have other forms.")
    return doubts


def _doubts(film: Film, classes: dict[str, _Class], controls: list[Control]) -> list[str]:
    """Sentences on what may be wrong with the draft."""
    doubts = _player_doubts(film, classes, controls)
    if rare := [cls for cls, (family, _) in classes.items() if family.ticks < _RARE_TICKS]:
        doubts.append(f"Seen for under {_RARE_TICKS * TICK} frames: {', '.join(rare)}.")
    if len(classes) == MAX_DRAFTED_CLASSES:
        doubts.append(f"Only the {MAX_DRAFTED_CLASSES} commonest classes are kept.")
    doubts.append("What random play did not reach, such as later levels, gets classes in training.")
    return doubts

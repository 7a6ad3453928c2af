"""Everything that one film shows."""

from typing import NamedTuple

import numpy as np

from oomdp.errors import InputError
from oomdp_perception.alignment import find_edges
from oomdp_perception.appearance import Appearance, Backdrop, Edge, Look, Pair, Screen
from oomdp_perception.clusters import find_clusters, merge
from oomdp_perception.detection import Box
from oomdp_perception.discovery.control import SURE, Control, find_controls
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.looks import describe, stranger
from oomdp_perception.discovery.movers import MAX_CLASSES, Mover, find_movers
from oomdp_perception.discovery.stills import find_stills

PLAYER, STRANGER = "player", "stranger"
_RARE, _EDGE = 60, 12
_EDGE_SAMPLE_FRAMES = 100


class Findings(NamedTuple):
    """`notes` describe each class, and `examples` are frames that show it.

    `displays` are what changes outside the field of play, such as the score.
    """

    appearance: Appearance
    control: Control
    notes: dict[str, str]
    examples: dict[str, list[int]]
    displays: tuple[Box, ...]
    doubts: list[str]


def study(film: Film, game: str) -> Findings:
    """Raises InputError, with the reason, if the film shows no player."""
    movers = find_movers(film)
    controls = find_controls(film, movers)
    if not controls:
        cause = f"none of the {len(movers)} moving classes answers" if movers else "nothing answers"
        raise InputError(
            f"{game}: {cause} the joystick in {len(film.frames):,} frames, as in a scrolling, "
            "first-person or board game; try more --frames, or write a profile by hand"
        )
    player = controls[0].player
    others = [mover for mover in movers if mover is not player]
    named = {PLAYER: player} | {f"mover{i}": mover for i, mover in enumerate(others, 1)}
    field = min(m.span(1)[0] for m in movers), max(m.span(1)[1] for m in movers)
    looks: dict[str, Look] = {
        n: describe(film, m, [player, *others], field) for n, m in named.items()
    }
    notes = {name: _note(film, mover, looks[name]) for name, mover in named.items()}
    examples = {n: [b.frame for b in m.blobs[:: len(m.blobs) // 6]][:6] for n, m in named.items()}
    unseen = stranger(list(looks.values()), field)
    for i, (look, frame) in enumerate(find_stills(film, movers), 1):
        looks[f"still{i}"], examples[f"still{i}"] = look, [frame]
        notes[f"still{i}"] = "never moves, and vanishes when something reaches it"
        top, bottom = look.rows or field
        field = min(field[0], top), max(field[1], bottom)
    looks[STRANGER], examples[STRANGER] = unseen, []
    notes[STRANGER] = "whatever turns up later in a new colour"
    # A colour that is no class's, or scenery's too, lets screenshots be checked.
    own = {c for mover in movers for c in mover.colours if not film.scenery([c]).any()}
    background = tuple(Backdrop(colour=c) for i, c in enumerate(film.colours) if i not in own)
    columns = _drawn(film)
    wrap = any(_wraps(mover, columns) for mover in others)
    screen = Screen(film.width, film.height, columns, wrap, False, background, film_edges(film))
    doubts = _doubts(film, named, controls)
    return Findings(
        Appearance(screen, looks), controls[0], notes, examples, _displays(film, field), doubts
    )


def film_edges(film: Film) -> tuple[Edge, ...]:
    # An odd stride, so that what is drawn on alternate frames is seen half the time.
    sample = film.frames[:: len(film.frames) // _EDGE_SAMPLE_FRAMES // 2 * 2 + 1]
    return find_edges([film.picture(frame) for frame in sample])


def _note(film: Film, mover: Mover, look: Look) -> str:
    way = {(True, False): "across", (False, True): "up and down"}.get(
        mover.axes, "in every direction"
    )
    most = max(map(len, mover.by_tick.values()))
    note = f"moves {way}; seen {len(mover.by_tick) / film.ticks:.0%} of the time"
    return note + f", up to {most} at once" * (most > 1) + "; flickers" * (look.flicker > 1)


def _drawn(film: Film) -> Pair:
    """The columns that are ever anything but black."""
    lit = [colour != "#000000" for colour in film.colours]
    columns = np.flatnonzero(film.shares[lit].any(axis=(0, 1)))
    return int(columns[0]), int(columns[-1])


def _wraps(mover: Mover, columns: Pair) -> bool:
    """Whether it keeps leaving by one side and turning up, on the same row, at the other."""

    def side(box: Box) -> int:
        return (box[0] + box[2] > columns[1] - _EDGE) - (box[0] < columns[0] + _EDGE)

    ends = [trail[-1] for trail in mover.trails if side(trail[-1].box)]
    back = sum(
        any(
            side(start.box) == -side(end.box)
            and abs(start.box[1] - end.box[1]) <= 3
            and abs(start.tick - end.tick) <= 12
            for start, *_ in mover.trails
        )
        for end in ends
    )
    return back >= 3 and 2 * back > len(ends)


def _displays(film: Film, field: Pair) -> tuple[Box, ...]:
    # The first frames may be drawn only in part.
    changing = (film.frames[2 * TICK :: 2 * TICK + 1] != film.background).any(axis=0)
    changing[field[0] : field[1] + 1] = False
    return merge(find_clusters(changing.view(np.uint8)), (8, 2))


def _doubts(film: Film, named: dict[str, Mover], controls: list[Control]) -> list[str]:
    best, doubts = controls[0], []
    if best.evidence < SURE:
        doubts.append("The player answers the joystick only faintly, and may be the wrong object.")
    for rival in controls[1:]:
        name = next(name for name, mover in named.items() if mover is rival.player)
        doubts.append(
            f"{name} answers the joystick too: it may follow the player, or be part of it."
        )
    if len(best.player.by_tick) < film.ticks / 2:
        doubts.append("The player was in sight less than half the time; it may change colour.")
    if len(best.player.blobs) > 1.3 * len(best.player.by_tick):
        doubts.append("Other things look like the player; narrow its rows or its size.")
    if rare := [name for name, mover in named.items() if len(mover.blobs) < _RARE]:
        doubts.append(f"Seen for under {_RARE * TICK} frames: {', '.join(rare)}.")
    if len(named) == MAX_CLASSES:
        doubts.append(f"Only the {MAX_CLASSES} commonest moving classes are kept.")
    if not best.shoots:
        doubts.append("Fire showed no clear effect. It is kept, since many games wait for it.")
    return [*doubts, "What random play did not reach, such as later levels, has no class yet."]

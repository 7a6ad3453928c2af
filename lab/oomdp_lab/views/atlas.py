"""The learned map in the report: a picture of each room, and the route of the best episode."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from oomdp.core.transition import Vector
from oomdp.dynamics.platformer.rooms import key_of, key_text
from oomdp_agents import KwikRmax
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics

MAX_PICTURES = 400
_MAX_VISITS = 1_000
# A room's picture keeps one pixel in this many, along each axis.
_SHRINK = 2
# The drawing has this many rooms in a line, with this much space above each for its name.
_COLUMNS = 12
_LABEL_PIXELS = 36


class Visit(NamedTuple):
    """A `room`'s key, with the `side` and the row (`level`) at which the player entered it."""

    room: Vector
    side: int
    level: int


class Atlas(msgspec.Struct):
    """A PNG for each room's name, and the `route` by which training reached its best `score`."""

    pictures: dict[str, bytes] = {}
    route: list[Visit] = []
    score: float = 0.0


class Drawing(NamedTuple):
    """The layout of the map, in the game's pixels.

    `rooms` has each room's top left corner, name and picture. `lines` draw the route.
    """

    size: Vector
    rooms: list[tuple[Vector, str, bytes | None]]
    lines: list[list[tuple[float, float]]]


class AtlasRecorder:
    """An onlooker that adds the pictures of new rooms, and any better route, to an `Atlas`."""

    def __init__(self, atlas: Atlas, model: "Dynamics") -> None:
        self._atlas, self._model = atlas, model
        self._route: list[Visit] = []
        self._entered = -1

    def __call__(self, moment: Moment) -> None:
        if moment.episode.actions == 1:
            self._route, self._entered = [], -1
        state = moment.agent.intent[0] if isinstance(moment.agent, KwikRmax) else None
        if state is None or self._model.rulebook.map is None:
            return
        belief, atlas = self._model.platformer_belief(state), self._atlas
        if belief and (room := belief.location.room):
            if belief.scene.entered != self._entered and len(self._route) < _MAX_VISITS:
                self._route.append(Visit(room, *belief.location.port))
            self._entered, name = belief.scene.entered, key_text(room)
            wanted = name not in atlas.pictures and len(atlas.pictures) < MAX_PICTURES
            if wanted and not any(moment.transition.ticks[0].crossed):
                atlas.pictures[name] = png(moment.info["screens"][0][::_SHRINK, ::_SHRINK])
        if moment.episode.score > atlas.score:
            atlas.route, atlas.score = list(self._route), moment.episode.score


def drawing(atlas: Atlas, model: "Dynamics", screen: Vector) -> Drawing | None:
    """Lay out the map, wrapping long rows of rooms. Return None if it has only one room."""
    world, (width, height) = model.rulebook.map, screen
    if world is None or len(world.rooms) < 2:
        return None
    keys = {name: key_of(name) for name in world.rooms}
    left = min(x for x, _ in keys.values())
    rows = sorted({((x - left) // _COLUMNS, y) for x, y in keys.values()})
    corners = {
        (x, y): (
            (x - left) % _COLUMNS * width,
            rows.index(((x - left) // _COLUMNS, y)) * (height + _LABEL_PIXELS) + _LABEL_PIXELS,
        )
        for x, y in keys.values()
    }

    def point(room: Vector, side: int, level: int) -> tuple[float, float]:
        """Return where an entrance is drawn. A side of -1 stands for the middle of the room."""
        x, y = corners[room]
        ends = (width, level), (0, level), (width / 2, height), (width / 2, 0)
        dx, dy = ends[side] if side >= 0 else (width / 2, world.level or height / 2)
        return x + dx, y + dy

    lines = []
    for visit, after in pairwise([*atlas.route, None]):
        if visit and visit.room in corners:
            # The player leaves by the side opposite to the next entrance, whose number is side ^ 1.
            exit = (after.side ^ 1, after.level) if after else (-1, 0)
            start, end = point(*visit), point(visit.room, *exit)
            middle = corners[visit.room][0] + width / 2
            lines.append([start, (middle, start[1]), (middle, end[1]), end])
    rooms = [(corners[key], name, atlas.pictures.get(name)) for name, key in keys.items()]
    size = max(x for x, _ in corners.values()) + width, len(rows) * (height + _LABEL_PIXELS)
    return Drawing(size, rooms, lines)

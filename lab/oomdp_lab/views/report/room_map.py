"""Laying out the learned map, with the best route, the prizes and the deaths in each room."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from oomdp.core.transition import Vector
from oomdp.dynamics.platformer.rooms import LONGEST_STRIDE, RoomMap, key_of, key_text
from oomdp.dynamics.screen import BOTTOM, LEFT, RIGHT, TOP, Point, opposite
from oomdp_lab.runs.run import Run
from oomdp_lab.views.atlas import Prize, Visit
from oomdp_lab.views.report.losses import Entry

# With more rooms than this in a line, their names would not fit on a phone.
_COLUMNS = 8
# The route is drawn this far above the floor, at about the height of the player's middle.
_ROUTE_PIXELS = 12
_WAYS = {RIGHT: "right", LEFT: "left", BOTTOM: "down", TOP: "up"}


@dataclass
class Tile:
    """One room, in a `column` and a `row` that count from 1. Points are in the game's pixels.

    `walks` are the route's ways through it, and `tunnels` those that skip it.
    """

    name: str
    column: int
    row: int
    png: bytes | None
    walks: list[list[Point]] = field(default_factory=list)
    tunnels: list[list[Point]] = field(default_factory=list)
    prizes: list[Prize] = field(default_factory=list)
    deaths: list[Entry] = field(default_factory=list)


class Leg(NamedTuple):
    """So many `exits` the same `way`, up to the room `end`. Those of a tunnel skip rooms."""

    way: str
    exits: int
    is_tunnel: bool
    end: str


class Drawing(NamedTuple):
    """The route goes from the room `start` to `end`, which are None if there is no route.

    If it `wraps`, one row of rooms is laid out in several lines.
    """

    tiles: list[Tile]
    columns: int
    wraps: bool
    start: str | None
    end: str | None
    legs: list[Leg]


def drawing(run: Run, deaths: Sequence[Entry]) -> Drawing | None:
    """Lay out the map, wrapping long rows of rooms. Return None if it has only one room."""
    world = run.simulated.rulebook.map if run.simulated else None
    if world is None or len(world.rooms) < 2:
        return None
    tiles = _tiles(world, run.atlas.pictures)
    for prize in run.atlas.prizes:
        if prize.room in tiles:
            tiles[prize.room].prizes.append(prize)
    for death in deaths:
        if death.at and death.loss.room and (key := key_of(death.loss.room)) in tiles:
            tiles[key].deaths.append(death)
    route = [visit for visit in run.atlas.route if visit.room in tiles]
    screen = run.profile.appearance.screen
    _draw_route(tiles, route, world, (screen.width, screen.height))
    start, end = (key_text(route[i].room) if route else None for i in (0, -1))
    columns = max(tile.column for tile in tiles.values())
    wraps = len({tile.row for tile in tiles.values()}) > len({y for _, y in tiles})
    return Drawing(list(tiles.values()), columns, wraps, start, end, _legs(route, world))


def _tiles(world: RoomMap, pictures: dict[str, bytes]) -> dict[Vector, Tile]:
    keys = sorted(map(key_of, world.rooms))
    left = keys[0][0]
    columns = keys[-1][0] - left + 1
    # Only a single row of rooms can be wrapped without parting neighbours above and below.
    if len({y for _, y in keys}) == 1:
        columns = min(columns, _COLUMNS)
    rows = sorted({((x - left) // columns, y) for x, y in keys})
    tiles = {}
    for x, y in keys:
        wraps, column = divmod(x - left, columns)
        name = key_text((x, y))
        tiles[x, y] = Tile(name, column + 1, rows.index((wraps, y)) + 1, pictures.get(name))
    return tiles


def _draw_route(
    tiles: dict[Vector, Tile], route: Sequence[Visit], world: RoomMap, size: Vector
) -> None:
    width, height = size

    def port(side: int, level: int) -> Point:
        """A side that is none of the four stands for the middle of the room."""
        y = (level or world.level or height // 2) - _ROUTE_PIXELS
        ends: dict[int, Point] = {RIGHT: (width, y), LEFT: (0, y)}
        ends |= {BOTTOM: (width / 2, height), TOP: (width / 2, 0)}
        return ends.get(side, (width / 2, y))

    for visit, after in zip(route, [*route[1:], None]):
        start = port(visit.side, visit.level)
        end = port(opposite(after.side), after.level) if after else port(-1, visit.level)
        corners = [start, (width / 2, start[1]), (width / 2, end[1]), end]
        tiles[visit.room].walks.append([point for point, _ in groupby(corners)])
        for room in _skipped(visit, after, world) if after else ():
            if after and room in tiles:
                tiles[room].tunnels.append([port(after.side, after.level), end])


def _skipped(visit: Visit, after: Visit, world: RoomMap) -> list[Vector]:
    """The rooms between two visits in a row, if the exit led more than one room on."""
    if after.side not in _WAYS:
        return []
    side = opposite(after.side)
    ahead = [world.beyond(visit.room, side, n + 1) for n in range(LONGEST_STRIDE)]
    return ahead[: ahead.index(after.room)] if after.room in ahead else []


def _legs(route: Sequence[Visit], world: RoomMap) -> list[Leg]:
    legs: list[Leg] = []
    for visit, after in pairwise(route):
        way, is_tunnel = _WAYS.get(opposite(after.side), "on"), bool(_skipped(visit, after, world))
        exits = 1
        if legs and (legs[-1].way, legs[-1].is_tunnel) == (way, is_tunnel):
            exits += legs.pop().exits
        legs.append(Leg(way, exits, is_tunnel, key_text(after.room)))
    return legs

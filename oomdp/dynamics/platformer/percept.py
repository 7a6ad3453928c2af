"""What the platformer is told of each tick, and all its reading of tracks and laws of motion."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, X, Y, compiled
from oomdp.core.state import Obj, Terrain
from oomdp.dynamics import simulator as sim
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.platformer.simulator.world import MAX_OBJECTS
from oomdp.dynamics.tables import PURSUE, SPREAD

_LEAST_SPEED = 0.2  # Below this many pixels a tick, an object is taken to be still.


class Percept(NamedTuple):
    """One tick, as the part of the model that all engines share has estimated it.

    Attributes:
        tick: The tick's number in its episode.
        action: The action under way, or -1 before the first.
        player: The player as last seen, or None if it never has been.
        ticks_unseen: How long ago that was.
        player_box: The player's middle and size.
        player_moved: Whether the player was seen to move in this tick.
        tracks: A track for each object but the player, in the order of the state's objects.
        terrain: The terrain, if perception gives any.
        entered_tick: The tick at which the player came to this screen.
        ticks_since_reward: The ticks since the last reward, good or bad, or the last death.
    """

    tick: int
    action: int
    player: Obj | None
    ticks_unseen: int
    player_box: Array
    player_moved: bool
    tracks: Array
    terrain: Terrain | None
    entered_tick: int
    ticks_since_reward: int


class MotionForecast(NamedTuple):
    """Where the laws of motion take some tracked objects. Each array has a row for each object.

    Attributes:
        paths: `PATH` by object and tick.
        resting: Whether the object has come to rest.
        usual_error: How far its class usually strays from its law, in pixels on each axis.
        pursuit_speed: How fast it makes for the player on each axis, which is 0 for most.
    """

    paths: Array
    resting: Array
    usual_error: Array
    pursuit_speed: Array


def forecast_motion(
    percept: Percept, rows: Array, motions: Array, wrap: int, ticks: int
) -> MotionForecast:
    """Forecast these rows of the tracks, by the table of the laws of `motions`."""
    tracks = percept.tracks[rows]
    laws = motions[tracks[:, tr.CLS].astype(int)]
    return MotionForecast(
        paths=sim.forecast(tracks, motions, percept.player_box, wrap, ticks).view(PATH)[..., 0],
        resting=(tracks[:, tr.RESTED] > 0) & ~tracks[:, tr.VX : tr.VY + 1].any(axis=1),
        usual_error=laws[:, SPREAD : SPREAD + 2],
        pursuit_speed=laws[:, PURSUE : PURSUE + 2],
    )


def object_id(percept: Percept, row: int) -> int:
    """Return the id that perception has given to the object of a track."""
    return int(percept.tracks[row, tr.KEY]) % tr.IDS


def nearest_track(percept: Percept, cls: int, x: float) -> int | None:
    """Return the row of the track of a class that is nearest to a column, if there is one."""
    rows = np.flatnonzero(percept.tracks[:, tr.CLS] == cls)
    return int(rows[np.abs(percept.tracks[rows, tr.X] - x).argmin()]) if len(rows) else None


@compiled
def last_tick_paths(tracks: Array, player_box: Array) -> tuple[Array, Array, Array]:
    """Return the rows of the nearest tracks, their paths over the last tick, and which move."""
    rows = np.arange(len(tracks))
    if len(rows) > MAX_OBJECTS:
        distances = np.abs(tracks[:, tr.X] - player_box[X]) + np.abs(
            tracks[:, tr.Y] - player_box[Y]
        )
        rows = np.sort(np.argsort(distances)[:MAX_OBJECTS])
    paths, moving = np.zeros((len(rows), 2), PATH), np.zeros(len(rows), np.bool_)
    for obj, row in enumerate(rows):
        start, end = paths[obj, 0], paths[obj, 1]
        for axis in (X, Y):
            end.middle[axis] = tracks[row, tr.X + axis]
            start.middle[axis] = tracks[row, tr.X + axis] - tracks[row, tr.DX + axis]
            start.half_size[axis] = end.half_size[axis] = tracks[row, tr.W + axis] / 2
        moving[obj] = abs(tracks[row, tr.VX]) + abs(tracks[row, tr.VY]) > _LEAST_SPEED
    return rows, paths, moving

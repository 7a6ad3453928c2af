"""The tracked objects of a scene, in the forms that the platformer needs."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, X, Y, compiled
from oomdp.dynamics.paths import PATH, forecast_paths
from oomdp.dynamics.platformer.simulator.world import MAX_OBJECTS
from oomdp.dynamics.rulebook import Motion
from oomdp.dynamics.scene import Scene
from oomdp.dynamics.screen import Point

EXACT_PIXELS = 0.7  # A class that strays less from its law needs no watching, and no margin.
_LEAST_MOTION_SAMPLES = 24  # A law of motion with fewer samples explains nothing yet.
_LEAST_SPEED = 0.2  # Below this many pixels a tick, an object is taken to be still.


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
    scene: Scene, rows: Array, motions: Array, wrap: int, ticks: int
) -> MotionForecast:
    """Forecast these rows of the tracks, by the table of the laws of `motions`."""
    tracks = scene.tracks.take(rows)
    laws = motions.take(tracks["cls"])
    return MotionForecast(
        paths=forecast_paths(tracks, motions, scene.box.middle, wrap, ticks),
        resting=(tracks["ticks_at_rest"] > 0) & ~tracks["velocity"].any(axis=1),
        usual_error=laws["spread"],
        pursuit_speed=laws["pursuit"],
    )


def has_exact_law(motion: Motion) -> bool:
    """Say whether a class pursues the player or keeps its speed, and so needs no cycle or trail."""
    steady = max(motion.spread) < EXACT_PIXELS and any(motion.launch)
    return motion.count >= _LEAST_MOTION_SAMPLES and (steady or bool(motion.pursues))


def nearest_id(scene: Scene, cls: int, x: float) -> int | None:
    """Return the id of the object of a class that is nearest to a column, if there is one."""
    tracks = scene.tracks[scene.tracks["cls"] == cls]
    if not len(tracks):
        return None
    return int(tracks["id"][np.abs(tracks["middle"][:, X] - x).argmin()])


@compiled
def last_tick_paths(tracks: Array, player: Point) -> tuple[Array, Array, Array]:
    """Return the rows of the nearest tracks, their paths over the last tick, and which move."""
    rows = np.arange(len(tracks))
    if len(rows) > MAX_OBJECTS:
        distances = np.empty(len(tracks))
        for i, track in enumerate(tracks):
            distances[i] = abs(track.middle[X] - player[X]) + abs(track.middle[Y] - player[Y])
        rows = np.sort(np.argsort(distances)[:MAX_OBJECTS])
    paths, moving = np.zeros((len(rows), 2), PATH), np.zeros(len(rows), np.bool_)
    for obj, row in enumerate(rows):
        track, start, end = tracks[row], paths[obj, 0], paths[obj, 1]
        for axis in (X, Y):
            end.middle[axis] = track.middle[axis]
            start.middle[axis] = track.middle[axis] - track.step[axis]
            start.half_size[axis] = end.half_size[axis] = track.size[axis] / 2
        moving[obj] = abs(track.velocity[X]) + abs(track.velocity[Y]) > _LEAST_SPEED
    return rows, paths, moving

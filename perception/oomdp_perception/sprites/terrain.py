"""The map of terrain, kept up to date from look to look."""

import numpy as np

from oomdp.core.state import Terrain
from oomdp_perception.appearance import Pair, Screen
from oomdp_perception.sprites import compiled
from oomdp_perception.sprites.finder import Found

_NO_RUNS = np.zeros((0, 6), np.int64), np.zeros(0, np.bool_)


class TerrainMap:
    """`terrain` is one episode's, as far as it has been seen."""

    def __init__(self, screen: Screen) -> None:
        self.terrain: Terrain | None = None
        self._field = screen.field or (0, screen.height - 1)
        self._map = np.zeros((screen.height, screen.width), np.uint32)
        self._painted = _NO_RUNS

    def update(self, found: Found, shift: Pair) -> None:
        """Take a look's last frame, before which the view has moved by `shift` pixels."""
        first, last = self._field
        if scrolled := any(shift):
            field = self._map[first : last + 1]
            field[:] = np.roll(field, (-shift[0], -shift[1]), (1, 0))
            self._painted = _NO_RUNS
        hides = np.array([bool(verdict.detections) for verdict in found.verdicts], np.bool_)
        runs = found.segments.runs
        if compiled.paint(self._map, runs, hides, *self._painted, first, last) or scrolled:
            self.terrain = Terrain(self._map.shape[1], len(self._map), self._map.tobytes())
        self._painted = runs, hides

"""The map of terrain, kept up to date from look to look."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.state import Terrain
from oomdp_perception.appearance import Pair, Screen
from oomdp_perception.detection import Detection, Image
from oomdp_perception.sprites import compiled
from oomdp_perception.sprites.finder import Found
from oomdp_perception.sprites.segments import Segmenter, pack

_NO_RUNS = np.zeros((0, 6), np.int64), np.zeros(0, np.bool_)


class TerrainMap:
    """`terrain` is one episode's, as far as it has been seen."""

    def __init__(self, screen: Screen) -> None:
        self.terrain: Terrain | None = None
        self._field = screen.field or (0, screen.height - 1)
        self._map = np.zeros((screen.height, screen.width), np.uint32)
        self._painted, self._segmenter = _NO_RUNS, Segmenter(screen)

    def clear(self) -> None:
        """Forget the last screen's, which would else show behind this one's objects."""
        self._map[:], self._painted = 0, _NO_RUNS

    def update(self, found: Found, shift: Pair) -> None:
        """Take a look's last frame, before which the view has moved by `shift` pixels."""
        first, last = self._field
        if scrolled := any(shift):
            field = self._map[first : last + 1]
            field[:] = np.roll(field, (-shift[0], -shift[1]), (1, 0))
            self._painted = _NO_RUNS
        hides = np.array([bool(verdict.detections) for verdict in found.verdicts], np.bool_)
        self._paint(found.segments.runs, hides, scrolled)

    def update_behind(self, rgb: Image, detections: Sequence[Detection]) -> None:
        """Take a look's last frame in a profile of mask classes, which knows objects by boxes."""
        segments = self._segmenter.segment(pack(rgb))
        boxed = np.zeros(self._map.shape, np.bool_)
        for each in detections:
            boxed[max(each.y, 0) : each.y + each.h, max(each.x, 0) : each.x + each.w] = True
        hides = [
            boxed[y + h // 2, x + w // 2] or not blocky for _, x, y, w, h, blocky in segments.groups
        ]
        self._paint(segments.runs, np.array(hides, np.bool_), scrolled=False)

    def _paint(self, runs: Array, hides: Array, scrolled: bool) -> None:
        if compiled.paint(self._map, runs, hides, *self._painted, *self._field) or scrolled:
            self.terrain = Terrain(self._map.shape[1], len(self._map), self._map.tobytes())
        self._painted = runs, hides

"""The search for one class: colour mask, clusters, merged boxes, verdicts."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from oomdp_perception.appearance import Look, Screen
from oomdp_perception.clusters import find_all_clusters, find_clusters, merge
from oomdp_perception.detection import Box, Candidate, Detection, Image
from oomdp_perception.masks.bodies import Judge
from oomdp_perception.masks.lines import LineFitter
from oomdp_perception.masks.parts import Part, measure
from oomdp_perception.palette import UNLISTED, Palette

CACHE_SIZE = 1024  # entries in each of a class's caches


class Survey(NamedTuple):
    """What one class's mask holds, before other classes are taken into account."""

    corner: tuple[int, int] = (0, 0)  # where `patch` lies in the frame
    patch: Image = np.zeros((0, 0), np.uint8)  # the mask, cropped to its pixels
    clusters: tuple[Box, ...] = ()  # from `corner`
    candidates: tuple[Candidate, ...] = ()
    detections: tuple[Detection, ...] = ()
    partial: bool = False  # any of `detections` is


NOTHING = Survey()


class Finder:
    """Finds one class in a frame's labels, given as bytes in reading order from row `origin`.

    Masks repeat from frame to frame and shapes from place to place, so both are remembered.
    """

    def __init__(self, cls: str, look: Look, screen: Screen, palette: Palette, origin: int) -> None:
        self.cls, self.look, self.judge = cls, look, Judge(cls, look, screen, palette)
        self._width = screen.width
        self._top, bottom = look.rows or (0, screen.height - 1)
        self._left, self._right = look.columns or screen.visible
        self._start = (self._top - origin) * screen.width
        self._end = (bottom + 1 - origin) * screen.width
        self._labels = sorted({palette.label(colour) for colour in look.colours})
        self._labels += [UNLISTED] * look.unlisted
        self._needs = [palette.label(colour) for colour in look.needs]
        self._keep = bytes(i if i in self._labels else 0 for i in range(256))
        self._mark = palette.label(look.mark) if look.mark else None
        self._line = look.line and LineFitter(
            cls, look.line, self._top, screen.width, look.min_pixels
        )
        self._allowed = np.ones((screen.height, screen.width), np.uint8)
        for x, y, w, h in look.ignore:
            self._allowed[y : y + h, x : x + w] = 0
        # Scenery makes masks large, and then so many of them would fill the memory.
        size = CACHE_SIZE // 16 if look.apart or look.ignore else CACHE_SIZE
        self._survey = lru_cache(size)(self._survey_mask)
        self._alone = lru_cache(CACHE_SIZE)(self._judge_cluster)
        self._split = lru_cache(size)(self._split_patch)
        self._latest = b"\xff" * (self._end - self._start + 1), NOTHING

    def possible(self, labels: bytes) -> bool:
        """False if a colour that the class needs is nowhere in its rows."""
        return all(labels.find(label, self._start, self._end) >= 0 for label in self._needs)

    def survey(self, labels: bytes) -> Survey:
        rows, survey = self._latest
        start, end = self._start, self._end
        if labels.startswith(rows, start, end):
            return survey
        first, last = end, -1
        for label in self._labels:
            if (i := labels.find(label, start, end)) >= 0:
                j = labels.rfind(label, start, end)
                first, last = i if i < first else first, j if j > last else last
        if last < 0:
            return NOTHING
        survey = self._survey(labels[first : last + 1].translate(self._keep), first - start)
        self._latest = labels[start:end], survey
        return survey

    def _survey_mask(self, mask: bytes, start: int) -> Survey:
        """`mask` runs from the class's first pixel, `start` pixels into its rows, to its last."""
        row, column = divmod(start, self._width)
        padded = bytes(column) + mask + bytes(-(column + len(mask)) % self._width)
        rows = np.frombuffer(padded, np.uint8).reshape(-1, self._width)
        if self.look.ignore:
            rows = rows * self._allowed[self._top + row :][: len(rows)]
        rows = rows[:, self._left : self._right + 1]
        if self._line:
            return _summary((self._left, self._top + row), rows, (), self._line.fit(mask, start))
        x, y, w, h = cv2.boundingRect(rows)
        if not w:
            return NOTHING
        if self.look.apart:
            return self._survey_apart(rows, (self._left, self._top + row))
        patch, clusters, parts = self._split(rows[y : y + h, x : x + w].tobytes(), w)
        x, y = x + self._left, y + self._top + row
        candidates = tuple(
            self.judge.judge(p, (p.box[0] + x, p.box[1] + y, p.box[2], p.box[3])) for p in parts
        )
        return _summary((x, y), patch, clusters, candidates)

    def _survey_apart(self, rows: Image, corner: tuple[int, int]) -> Survey:
        clusters, (left, top) = find_all_clusters(rows), corner
        found = [
            self._alone((x + left, y + top, w, h), rows[y : y + h, x : x + w].T.tobytes())
            for x, y, w, h in clusters
        ]
        return _summary(corner, rows, clusters, tuple(found))

    def _judge_cluster(self, box: Box, pixels: bytes) -> Candidate:
        return self.judge.judge(Part(box, pixels, None), box)

    def _split_patch(self, data: bytes, w: int) -> tuple[Image, tuple[Box, ...], list[Part]]:
        patch = np.frombuffer(data, np.uint8).reshape(-1, w)
        clusters = find_clusters(patch)
        parts = [measure(patch, box, self._mark) for box in merge(clusters, self.look.gap)]
        return patch, clusters, parts


def _summary(
    corner: tuple[int, int], patch: Image, clusters: tuple[Box, ...], found: tuple[Candidate, ...]
) -> Survey:
    detections = tuple([c.detection for c in found if c.detection])
    return Survey(corner, patch, clusters, found, detections, any(d.partial for d in detections))

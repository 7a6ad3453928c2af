"""The search for one class by its colours: mask, clusters, merged boxes, then verdicts."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from oomdp_perception.appearance import ClassSpec, Pair, Screen
from oomdp_perception.clusters import find_all_clusters, find_clusters, merge
from oomdp_perception.detection import Box, Candidate, Detection, Image
from oomdp_perception.masks.blobs import Blob, measure
from oomdp_perception.masks.bodies import Judge
from oomdp_perception.masks.lines import LineFitter
from oomdp_perception.palette import UNLISTED, Palette

CACHE_SIZE = 1024  # entries in each of a class's caches


class MaskResult(NamedTuple):
    """What one class's mask holds, before other classes are taken into account."""

    corner: Pair = (0, 0)  # where `patch` lies in the frame
    patch: Image = np.zeros((0, 0), np.uint8)  # the mask, cropped to its pixels
    clusters: tuple[Box, ...] = ()  # relative to `corner`
    candidates: tuple[Candidate, ...] = ()
    detections: tuple[Detection, ...] = ()
    partial: bool = False  # whether any of `detections` is partial


_EMPTY = MaskResult()


class MaskFinder:
    """Finds one class in a frame's labels, which are bytes in reading order from row `origin` on.

    Masks repeat from frame to frame, and shapes from place to place, so both are cached.
    """

    def __init__(
        self, cls: str, spec: ClassSpec, screen: Screen, palette: Palette, origin: int
    ) -> None:
        self.cls, self.spec = cls, spec
        self.judge = Judge(cls, spec, screen, palette)
        self._width = screen.width
        self._top, bottom = spec.rows or screen.all_rows
        self._left, self._right = spec.columns or screen.visible
        # The class's rows are this slice of the labels.
        self._start = (self._top - origin) * screen.width
        self._end = (bottom + 1 - origin) * screen.width

        self._own_labels = sorted({palette.label(colour) for colour in spec.colours})
        if spec.unlisted:
            self._own_labels.append(UNLISTED)
        self._needed_labels = [palette.label(colour) for colour in spec.needs]
        self._mark_label = palette.label(spec.mark) if spec.mark else None
        # A table for `bytes.translate`, which turns every other class's label to 0.
        self._keep_own = bytes(i if i in self._own_labels else 0 for i in range(UNLISTED + 1))
        self._line_fitter = None
        if spec.line:
            self._line_fitter = LineFitter(cls, spec.line, self._top, screen.width, spec.min_pixels)
        self._not_ignored = np.ones((screen.height, screen.width), np.uint8)
        for x, y, w, h in spec.ignore:
            self._not_ignored[y : y + h, x : x + w] = 0

        # Scenery makes masks large, and a full cache of those would fill the memory.
        size = CACHE_SIZE // 16 if spec.apart or spec.ignore else CACHE_SIZE
        self._cached_search = lru_cache(size)(self._search)
        self._cached_split = lru_cache(size)(self._split)
        self._cached_judge_cluster = lru_cache(CACHE_SIZE)(self._judge_cluster)
        # The first value is too long to match any frame's rows.
        self._latest = b"\xff" * (self._end - self._start + 1), _EMPTY

    def has_needed_colours(self, labels: bytes) -> bool:
        """Whether each colour that the class `needs` is somewhere in its rows."""
        return all(labels.find(label, self._start, self._end) >= 0 for label in self._needed_labels)

    def find(self, labels: bytes) -> MaskResult:
        """Search the class's rows of one frame."""
        latest_rows, latest_result = self._latest
        start, end = self._start, self._end
        if labels.startswith(latest_rows, start, end):
            return latest_result
        first, last = end, -1
        for label in self._own_labels:
            leftmost = labels.find(label, start, end)
            if leftmost < 0:
                continue
            rightmost = labels.rfind(label, start, end)
            if leftmost < first:
                first = leftmost
            if rightmost > last:
                last = rightmost
        if last < 0:
            return _EMPTY
        mask = labels[first : last + 1].translate(self._keep_own)
        result = self._cached_search(mask, first - start)
        self._latest = labels[start:end], result
        return result

    def _search(self, mask: bytes, start: int) -> MaskResult:
        """`mask` runs from the class's first pixel, `start` pixels into its rows, to its last."""
        row, column = divmod(start, self._width)
        padded = bytes(column) + mask + bytes(-(column + len(mask)) % self._width)
        rows = np.frombuffer(padded, np.uint8).reshape(-1, self._width)
        left, top = self._left, self._top + row
        if self.spec.ignore:
            rows = rows * self._not_ignored[top : top + len(rows)]
        rows = rows[:, left : self._right + 1]
        if self._line_fitter:
            return _result((left, top), rows, (), self._line_fitter.fit(mask, start))
        x, y, w, h = cv2.boundingRect(rows)
        if not w:
            return _EMPTY
        if self.spec.apart:
            return self._search_apart(rows, left, top)
        patch, clusters, blobs = self._cached_split(rows[y : y + h, x : x + w].tobytes(), w)
        left, top = left + x, top + y
        candidates = []
        for blob in blobs:
            x, y, w, h = blob.box
            candidates.append(self.judge.judge(blob, (left + x, top + y, w, h)))
        return _result((left, top), patch, clusters, tuple(candidates))

    def _search_apart(self, rows: Image, left: int, top: int) -> MaskResult:
        """Judge each cluster alone, with no merging."""
        clusters, judge = find_all_clusters(rows), self._cached_judge_cluster
        candidates = [
            judge((left + x, top + y, w, h), rows[y : y + h, x : x + w].T.tobytes())
            for x, y, w, h in clusters
        ]
        return _result((left, top), rows, clusters, tuple(candidates))

    def _judge_cluster(self, box: Box, labels: bytes) -> Candidate:
        return self.judge.judge(Blob(box, labels, None), box)

    def _split(self, labels: bytes, width: int) -> tuple[Image, tuple[Box, ...], list[Blob]]:
        """A cropped mask as an image, its clusters, and the blobs into which they merge."""
        patch = np.frombuffer(labels, np.uint8).reshape(-1, width)
        clusters = find_clusters(patch)
        blobs = [measure(patch, box, self._mark_label) for box in merge(clusters, self.spec.gap)]
        return patch, clusters, blobs


def _result(
    corner: Pair, patch: Image, clusters: tuple[Box, ...], candidates: tuple[Candidate, ...]
) -> MaskResult:
    detections = tuple([c.detection for c in candidates if c.detection])
    partial = any(d.partial for d in detections)
    return MaskResult(corner, patch, clusters, candidates, detections, partial)

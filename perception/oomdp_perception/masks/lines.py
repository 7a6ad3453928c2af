"""Fitting a thin line through a known pivot, which recovers it from scenery of its own colour."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from oomdp_perception.appearance import Line
from oomdp_perception.detection import Box, Candidate, Detection

_STEPS = 256  # leans to one column a row, as in the profile
_MIN_SHARE = 0.5  # of a line's pixels must have its colour


class _Ray(NamedTuple):
    pixels: int  # a bit for each pixel of the class's rows, in reading order
    length: int
    box: Box
    tip: tuple[int, int]


class LineFitter:
    """Holds every line that the profile allows, and picks the one that a mask shows."""

    def __init__(self, cls: str, line: Line, top: int, width: int, min_pixels: int) -> None:
        self._cls, self._min_pixels = cls, min_pixels
        self._through: dict[int, list[_Ray]] = defaultdict(list)
        (px, py), (leans, tips) = line.pivot, zip(*line.reach)
        for lean in range(-leans[-1], leans[-1] + 1):
            rows = range(top, int(np.interp(abs(lean), leans, tips)) + 1)
            points = [(px + int((y - py) * lean / _STEPS), y) for y in rows]
            if points := [(x, y) for x, y in points if 0 <= x < width]:
                bits = [(y - top) * width + x for x, y in points]
                (x0, y0), (x1, y1) = points[0], points[-1]
                box = min(x0, x1), y0, abs(x1 - x0) + 1, y1 - y0 + 1
                ray = _Ray(sum(1 << bit for bit in bits), len(bits), box, (x1, y1))
                for bit in bits:
                    self._through[bit].append(ray)
        self._swept = sum(1 << bit for bit in self._through)

    def fit(self, mask: bytes, start: int) -> tuple[Candidate, ...]:
        """The best line in `mask`, which begins `start` pixels into the class's rows."""
        packed = np.packbits(np.frombuffer(mask, np.uint8), bitorder="little")
        pixels = int.from_bytes(packed.tobytes(), "little") << start
        # Only a pixel with no neighbour in its row is evidence: the rest may be scenery.
        thin = pixels & self._swept & ~(pixels << 1 | pixels >> 1)
        if not thin:
            return ()
        # Either end may be a sliver of scenery that something in front has cut off.
        rays = self._through[thin.bit_length() - 1]
        first = thin & -thin
        if not any(ray.pixels & first for ray in rays):
            rays = rays + self._through[first.bit_length() - 1]
        scores = [
            (r.pixels & thin).bit_count() + (r.pixels & pixels).bit_count() - r.length for r in rays
        ]
        top = max(scores)
        best = [ray for ray, score in zip(rays, scores) if score == top]
        ray = best[len(best) // 2]
        clear, shown = (ray.pixels & thin).bit_count(), (ray.pixels & pixels).bit_count()
        if clear < self._min_pixels:
            reason = f"{clear} pixels clear of scenery, below min_pixels {self._min_pixels}"
            return (Candidate(ray.box, None, reason),)
        if not ray.pixels & -ray.pixels & pixels:
            return (Candidate(ray.box, None, "the line does not show on its first row"),)
        if shown < _MIN_SHARE * ray.length:
            return (Candidate(ray.box, None, f"only {shown} of a line's {ray.length} pixels show"),)
        return (Candidate(ray.box, Detection(self._cls, *ray.box, (), ray.tip, (*ray.tip, 1, 1))),)

"""Fitting a thin line through a known pivot, which recovers it from scenery of its own colour.

A set of pixels is an int here, with a bit for each pixel of the class's rows in reading order.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from oomdp_perception.appearance import Line
from oomdp_perception.detection import Box, Candidate, Detection

_LEAN_ROWS = 256  # A profile gives a line's lean in columns to this many rows.
_MIN_SHOWN_SHARE = 0.5  # This share of a line's pixels must have its colour.


class _Ray(NamedTuple):
    """One of the lines that the profile allows."""

    pixels: int
    length: int
    box: Box
    tip: tuple[int, int]


class LineFitter:
    """Holds every line that the profile allows, and picks the one that a mask shows."""

    def __init__(self, cls: str, line: Line, top: int, width: int, min_pixels: int) -> None:
        self._cls, self._min_pixels = cls, min_pixels
        self._rays_through: dict[int, list[_Ray]] = defaultdict(list)
        pivot_x, pivot_y = line.pivot
        leans, last_rows = zip(*line.reach)
        for lean in range(-leans[-1], leans[-1] + 1):
            rows = range(top, int(np.interp(abs(lean), leans, last_rows)) + 1)
            points = [(pivot_x + int((y - pivot_y) * lean / _LEAN_ROWS), y) for y in rows]
            points = [(x, y) for x, y in points if 0 <= x < width]
            if not points:
                continue
            bits = [(y - top) * width + x for x, y in points]
            (x0, y0), (x1, y1) = points[0], points[-1]
            box = min(x0, x1), y0, abs(x1 - x0) + 1, y1 - y0 + 1
            ray = _Ray(sum(1 << bit for bit in bits), len(bits), box, (x1, y1))
            for bit in bits:
                self._rays_through[bit].append(ray)
        self._reachable = sum(1 << bit for bit in self._rays_through)

    def fit(self, mask: bytes, start: int) -> tuple[Candidate, ...]:
        """The best line in `mask`, if any. The mask begins `start` pixels into the class's rows."""
        packed = np.packbits(np.frombuffer(mask, np.uint8), bitorder="little")
        pixels = int.from_bytes(packed.tobytes(), "little") << start
        # Only a pixel with no neighbour in its row is evidence: the rest may be scenery.
        thin = pixels & self._reachable & ~(pixels << 1 | pixels >> 1)
        if not thin:
            return ()
        ray = self._best_ray(pixels, thin)
        if reason := self._failed_test(ray, pixels, thin):
            return (Candidate(ray.box, None, reason),)
        body = (*ray.tip, 1, 1)
        return (Candidate(ray.box, Detection(self._cls, *ray.box, (), ray.tip, body)),)

    def _best_ray(self, pixels: int, thin: int) -> _Ray:
        """Of the rays through the last or the first thin pixel, the one that fits best."""
        # Either end may be a sliver of scenery that something in front has cut off.
        rays = self._rays_through[thin.bit_length() - 1]
        first = _first_pixel(thin)
        if not any(ray.pixels & first for ray in rays):
            rays = rays + self._rays_through[first.bit_length() - 1]
        # A ray gains by each thin pixel on it, and loses by each of its pixels that is missing.
        scores = [
            (ray.pixels & thin).bit_count() + (ray.pixels & pixels).bit_count() - ray.length
            for ray in rays
        ]
        best_score = max(scores)
        tied = [ray for ray, score in zip(rays, scores) if score == best_score]
        return tied[len(tied) // 2]

    def _failed_test(self, ray: _Ray, pixels: int, thin: int) -> str:
        """Why the ray is no object, in words; empty if it is one."""
        clear = (ray.pixels & thin).bit_count()
        shown = (ray.pixels & pixels).bit_count()
        if clear < self._min_pixels:
            return f"{clear} pixels clear of scenery, below min_pixels {self._min_pixels}"
        if not _first_pixel(ray.pixels) & pixels:
            return "the line does not show on its first row"
        if shown < _MIN_SHOWN_SHARE * ray.length:
            return f"only {shown} of a line's {ray.length} pixels show"
        return ""


def _first_pixel(pixels: int) -> int:
    """The set that has only the first of `pixels` in reading order."""
    return pixels & -pixels

"""Measurements of the pixels in one merged box. They do not depend on where the box is."""

from typing import NamedTuple

import cv2
import numpy as np

from oomdp_perception.detection import Box, Image


class Mark(NamedTuple):
    """The part in the mark's colour. `x` and `y` count from the merged box's corner."""

    x: int
    y: int
    shape: tuple[int, int, int]  # width, height, pixels
    heavier: str | None


class Part(NamedTuple):
    box: Box
    pixels: bytes  # labels, column by column: at this size bytes are counted faster than arrays
    mark: Mark | None

    def densest(self, width: int) -> int:
        """Where the `width` adjacent columns with the most pixels begin, from the box's left."""
        _, _, w, h = self.box
        starts = range(max(w - width, 0) + 1)
        return min(starts, key=lambda i: self.pixels.count(0, i * h, (i + width) * h))


def measure(mask: Image, box: Box, mark: int | None) -> Part:
    x, y, w, h = box
    patch = mask[y : y + h, x : x + w]
    pixels = patch.T.tobytes()
    return Part(box, pixels, _mark(patch, mark) if mark and mark in pixels else None)


def _mark(patch: Image, label: int) -> Mark:
    pixels = (patch == label).view(np.uint8)
    x, y, w, h = cv2.boundingRect(pixels)
    by_column = pixels[y : y + h, x : x + w].T.tobytes()
    half = w // 2 * h
    left, right = by_column.count(1, 0, half), by_column.count(1, w * h - half)
    heavier = None if left == right else "left" if left > right else "right"
    return Mark(x, y, (w, h, by_column.count(1)), heavier)

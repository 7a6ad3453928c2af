"""Measurements of the pixels in one merged box. They do not depend on where the box is."""

from typing import NamedTuple

import cv2
import numpy as np

from oomdp_perception.detection import Box, Image


class Mark(NamedTuple):
    """A blob's pixels in the colour of its class's `mark`, such as a face.

    `x` and `y` count from the blob's top left corner.
    `heavier` is "left" or "right", the half with more pixels, or None if they are equal.
    """

    x: int
    y: int
    w: int
    h: int
    pixels: int
    heavier: str | None


class Blob(NamedTuple):
    """The part of a class's mask that lies in one merged box."""

    box: Box
    labels: bytes  # column by column; at this size, bytes are counted faster than arrays
    mark: Mark | None

    @property
    def pixels(self) -> int:
        """The number of pixels that have one of the class's colours."""
        return len(self.labels) - self.labels.count(0)

    def densest(self, width: int) -> int:
        """Where the `width` adjacent columns with the most pixels begin, from the box's left."""
        _, _, w, h = self.box
        starts = range(max(w - width, 0) + 1)
        return min(starts, key=lambda i: self.labels.count(0, i * h, (i + width) * h))


def measure(mask: Image, box: Box, mark_label: int | None) -> Blob:
    """The blob that lies at `box` in a mask of labels."""
    x, y, w, h = box
    patch = mask[y : y + h, x : x + w]
    labels = patch.T.tobytes()
    if mark_label and mark_label in labels:
        return Blob(box, labels, _measure_mark(patch, mark_label))
    return Blob(box, labels, None)


def _measure_mark(patch: Image, label: int) -> Mark:
    pixels = (patch == label).view(np.uint8)
    x, y, w, h = cv2.boundingRect(pixels)
    by_column = pixels[y : y + h, x : x + w].T.tobytes()
    half = w // 2 * h
    left, right = by_column.count(1, 0, half), by_column.count(1, w * h - half)
    heavier = None
    if left != right:
        heavier = "left" if left > right else "right"
    return Mark(x, y, w, h, by_column.count(1), heavier)

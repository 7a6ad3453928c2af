"""Labelling a frame's pixels: from RGB to one small number for each known colour."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import parse_colour
from oomdp_perception.detection import Image

UNLISTED = 255  # the label of a colour that the profile does not name


class Palette:
    """Labels `colours` from 1 upwards, and gives every other colour the label `other`.

    Colours are compared in 16 bits (5 red, 6 green, 5 blue), which keeps the table in cache.
    """

    def __init__(self, colours: Iterable[str], other: int = 0) -> None:
        self._table = np.zeros(1 << 16, np.uint8)
        self._labels: dict[str, int] = {}
        for colour in colours:
            code = _pack(np.array([[parse_colour(colour)]], np.uint8))[0, 0]
            if not self._table[code]:
                self._table[code] = self._table.max() + 1
            self._labels[colour.lower()] = int(self._table[code])
        self._table[self._table == 0] = other

    def label(self, colour: str) -> int:
        return self._labels[colour.lower()]

    def labels(self, rgb: Image) -> Image:
        """The (H, W) labels of an (H, W, 3) image."""
        if _WIDE_LUT:
            return np.asarray(cv2.LUT(_pack(rgb), self._table), np.uint8)
        return self._table.take(_pack(rgb))


def _has_wide_lut() -> bool:
    """Whether OpenCV can look up 16-bit codes. Newer versions can, in half of numpy's time."""
    try:
        cv2.LUT(np.zeros((1, 1), np.uint16), np.zeros(1 << 16, np.uint8))
    except cv2.error:
        return False
    return True


_WIDE_LUT = _has_wide_lut()


def _pack(rgb: Image) -> NDArray[np.uint16]:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR565).view(np.uint16)[..., 0]

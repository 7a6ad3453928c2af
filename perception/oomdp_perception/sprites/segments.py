"""A frame as terrain and groups of pixels, before any class is known."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from oomdp.core.jit import Array
from oomdp_perception.appearance import Screen, parse_colour
from oomdp_perception.clusters import find_clusters, merge
from oomdp_perception.detection import Image
from oomdp_perception.shapes import Mask, Outline
from oomdp_perception.sprites.grouping import RUN_PAIR, segment
from oomdp_perception.sprites.runs import BLOCK, RUN, colour_counts, crop

Pixels = NDArray[np.uint32]
"""(H, W) colour codes: 0xFFRRGGBB, with 0 for none."""
Group = tuple[int, int, int, int, int, int]
"""The fields of `grouping.GROUP`: hash, x, y, w, h and blocky."""
# In columns and rows. Whatever lay in front of a sprite has left gaps between its parts.
_PIECE_GAP = (2, 4)
# Bounds for each pixel of a frame, which size the scratch arrays.
_MAX_RUNS, _MAX_PAIRS = 2, 6


def pack(rgb: Image) -> Pixels:
    """The colour code of each pixel of an RGB frame."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view(np.uint32)[..., 0]


def colour_code(colour: str) -> int:
    """From "#RRGGBB" to 0xFFRRGGBB."""
    return int.from_bytes([0xFF, *parse_colour(colour)], "big")


def colour_name(code: int) -> str:
    """From 0xFFRRGGBB to "#RRGGBB"."""
    return f"#{code & 0xFFFFFF:06X}"


class SpriteImage:
    """A sprite's pixels, cropped to their box. `colours` counts them, the commonest first."""

    __slots__ = ("colours", "outline", "pixels")

    def __init__(self, pixels: Pixels) -> None:
        self.pixels, self.outline = pixels, Outline.of(pixels != 0)
        self.colours: dict[int, int] = dict(colour_counts(pixels.ravel()).tolist())

    @property
    def main_colour(self) -> int:
        return next(iter(self.colours))

    def pieces(self, mask: Mask) -> Iterator[tuple[int, int, "SpriteImage"]]:
        """The separate parts of the sprite that lie inside `mask`, each after its x and y."""
        for x, y, w, h in merge(find_clusters(mask.view(np.uint8)), _PIECE_GAP):
            yield x, y, SpriteImage((self.pixels * mask)[y : y + h, x : x + w])


class Segments(NamedTuple):
    """A frame, its runs, and its groups. `grouping` defines the terms."""

    pixels: Pixels
    runs: Array
    groups: list[Group]

    def sprite(self, number: int) -> SpriteImage:
        """The pixels of the group with this number."""
        _, x, y, w, h, _ = self.groups[number]
        return SpriteImage(crop(self.runs, number, x, y, w, h))


class Segmenter:
    """Cuts the frames of one game into segments."""

    def __init__(self, screen: Screen) -> None:
        blocks = [(colour_code(b.colour), *(b.rows or screen.all_rows)) for b in screen.blocks]
        self._blocks = np.array(blocks, BLOCK)
        self._backdrop = colour_code(screen.background[0].colour) if screen.background else 0
        self._still_colours = np.array([colour_code(c) for c in screen.still_colours], np.int64)
        area = screen.height * screen.width
        self._scratch = np.empty(_MAX_RUNS * area, RUN), np.empty(_MAX_PAIRS * area, RUN_PAIR)

    def segment(self, pixels: Pixels) -> Segments:
        runs, groups = segment(
            pixels, self._blocks, self._backdrop, self._still_colours, *self._scratch
        )
        return Segments(pixels, runs, groups.tolist())

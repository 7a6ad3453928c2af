"""A frame as terrain and groups of pixels, before any class is known."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from oomdp.core.jit import Array
from oomdp_perception.appearance import Screen, parse_colour
from oomdp_perception.detection import Image
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.grouping import RUN_PAIR, segment
from oomdp_perception.sprites.images import crop, measure_sprite, part_boxes
from oomdp_perception.sprites.runs import BLOCK, RUN, colour_bit

Pixels = NDArray[np.uint32]
"""(H, W) colour codes: 0xFFRRGGBB, with 0 for none."""
Group = tuple[int, int, int, int, int, int]
"""The fields of `grouping.GROUP`: hash, x, y, w, h and blocky."""
# Bounds for each pixel of a frame, which size the scratch arrays.
_MAX_RUNS, _MAX_PAIRS = 2, 6
ANY_COLOUR = -1


def pack(rgb: Image) -> Pixels:
    """The colour code of each pixel of an RGB frame."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view(np.uint32)[..., 0]


@lru_cache(1 << 10)
def colour_code(colour: str) -> int:
    """From "#RRGGBB" to 0xFFRRGGBB."""
    return int.from_bytes([0xFF, *parse_colour(colour)], "big")


@lru_cache(1 << 10)
def colour_name(code: int) -> str:
    """From 0xFFRRGGBB to "#RRGGBB"."""
    return f"#{code & 0xFFFFFF:06X}"


def colour_filter(colours: Iterable[str]) -> int:
    """The `wanted` of `Segmenter.segment` that lets these colours through, and a few others."""
    bits = np.array([colour_bit(colour_code(colour)) for colour in colours], np.uint64)
    return int(np.bitwise_or.reduce(bits.view(np.int64), initial=0))


class SpriteImage:
    """A sprite's pixels, cropped to their box. `colours` counts them, the commonest first.

    `rows` is its outline as `matching` takes it, and `area` its number of pixels.
    """

    __slots__ = ("area", "colours", "outline", "pixels", "rows")

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.rows, counts, self.area = measure_sprite(pixels)
        self.colours: dict[int, int] = dict(counts.tolist())
        height, width = pixels.shape
        self.outline = Outline(width, height, int.from_bytes(self.rows.tobytes(), "little"))

    @property
    def main_colour(self) -> int:
        return next(iter(self.colours))


def separate_parts(pixels: Pixels) -> Iterator[tuple[int, int, SpriteImage]]:
    """The parts of an image that lie apart, each after its x and y."""
    for left, top, right, bottom in sorted(part_boxes(pixels).tolist()):
        yield left, top, SpriteImage(pixels[top:bottom, left:right].copy())


class Segments(NamedTuple):
    """A frame, its runs, and its groups. `grouping` defines the terms.

    `keys` has a number for each group, which is the same for equal pixels in the same place.
    """

    pixels: Pixels
    runs: Array
    groups: Array
    keys: list[int]

    def group(self, number: int) -> Group:
        return cast(Group, self.groups.item(number))

    def sprite(self, number: int) -> SpriteImage:
        """The pixels of the group with this number."""
        _, x, y, w, h, _ = self.group(number)
        return SpriteImage(crop(self.runs, number, x, y, w, h))


class Segmenter:
    """Cuts the frames of one game into segments."""

    def __init__(self, screen: Screen) -> None:
        blocks = [(colour_code(b.colour), *(b.rows or screen.all_rows)) for b in screen.blocks]
        self._blocks = np.array(blocks, BLOCK)
        self._backdrop = colour_code(screen.background[0].colour) if screen.background else 0
        self._still_colours = np.array([colour_code(c) for c in screen.still_colours], np.int64)
        self._by_shape = screen.by_shape
        area = screen.height * screen.width
        self._scratch = np.empty(_MAX_RUNS * area, RUN), np.empty(_MAX_PAIRS * area, RUN_PAIR)

    def segment(self, pixels: Pixels, wanted: int = ANY_COLOUR) -> Segments:
        """The frame's segments, with only the groups that have any of the `wanted` colours."""
        screen = self._blocks, self._backdrop, self._still_colours, self._by_shape
        runs, groups, keys = segment(pixels, *screen, wanted, *self._scratch)
        return Segments(pixels, runs, groups, keys.tolist())

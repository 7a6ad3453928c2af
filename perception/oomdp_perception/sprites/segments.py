"""A frame as terrain and sprites, before any class is known."""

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
from oomdp_perception.sprites import compiled

Pixels = NDArray[np.uint32]
"""(H, W) colours as 0xFFRRGGBB, with 0 for none."""
# In columns and rows. What lay in front of a sprite has left gaps between its parts.
_PIECE_GAP = (2, 4)


def pack(rgb: Image) -> Pixels:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view(np.uint32)[..., 0]


def code(colour: str) -> int:
    return int.from_bytes([0xFF, *parse_colour(colour)], "big")


def name(colour: int) -> str:
    return f"#{colour & 0xFFFFFF:06X}"


class Sprite:
    """Some pixels, cropped to their box. `colours` counts them by colour, the commonest first."""

    __slots__ = ("colours", "outline", "pixels")

    def __init__(self, pixels: Pixels) -> None:
        self.pixels, self.outline = pixels, Outline.of(pixels != 0)
        self.colours: dict[int, int] = dict(compiled.colour_counts(pixels.ravel()).tolist())

    def pieces(self, mask: Mask) -> Iterator[tuple[int, int, "Sprite"]]:
        """The parts of it inside `mask` that lie apart, each with its x and y."""
        for x, y, w, h in merge(find_clusters(mask.view(np.uint8)), _PIECE_GAP):
            yield x, y, Sprite((self.pixels * mask)[y : y + h, x : x + w])


class Segments(NamedTuple):
    """`groups` are `[hash, x, y, w, h, blocky]`. A blocky one is made of whole playfield cells."""

    pixels: Pixels
    runs: Array
    groups: list[list[int]]

    def sprite(self, number: int) -> Sprite:
        return Sprite(compiled.crop(self.runs, number, *self.groups[number][1:5]))


class Segmenter:
    """Cuts frames of one screen into segments."""

    def __init__(self, screen: Screen) -> None:
        everywhere = 0, screen.height - 1
        blocks = [(code(b.colour), *(b.rows or everywhere)) for b in screen.blocks]
        self._blocks = np.array(blocks, np.int64).reshape(-1, 3)
        self._scratch = np.empty((2 * screen.height * screen.width, 6), np.int64)
        self._still = np.array([code(colour) for colour in screen.still_colours], np.int64)
        self._behind = code(screen.background[0].colour) if screen.background else 0

    def segment(self, pixels: Pixels) -> Segments:
        runs, groups = compiled.segment(
            pixels, self._blocks, self._behind, self._still, self._scratch
        )
        return Segments(pixels, runs, groups.tolist())

"""A sprite's outline, and how a profile writes one: "..#../.###.*2" has three rows."""

import re
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Size = tuple[int, int, int]
"""A width, a height and a number of pixels."""
MAX_SIDE_PIXELS = 64
# Likenesses of size: of one sprite measured twice, of two poses of an object, and of an object and
# the part of it that shows.
SAME_LIKENESS, POSE_LIKENESS, PART_LIKENESS = 0.6, 0.3, 0.2
# An outline of fewer pixels, like a plain rectangle, could be anything's.
_DISTINCTIVE_PIXELS = 12
_ROW = re.compile(r"(?P<row>[.#]+)(?:\*(?P<repeats>[1-9]\d?))?")


class Outline(NamedTuple):
    """The set of a sprite's pixels, without colours. Pixel (x, y) is bit `64 * y + x` of `bits`."""

    w: int
    h: int
    bits: int

    @staticmethod
    def of(mask: Mask) -> "Outline":
        h, w = mask.shape
        padded = np.zeros((h, MAX_SIDE_PIXELS), np.bool_)
        padded[:, :w] = mask
        return Outline(w, h, int.from_bytes(np.packbits(padded, bitorder="little"), "little"))

    @property
    def pixels(self) -> int:
        """The number of pixels that are set."""
        return self.bits.bit_count()

    @property
    def extent(self) -> tuple[int, int]:
        return self.w, self.h

    @property
    def size(self) -> Size:
        return self.w, self.h, self.bits.bit_count()

    @property
    def is_distinctive(self) -> bool:
        """Whether the outline alone identifies an object, whatever its colours."""
        return _DISTINCTIVE_PIXELS <= self.pixels < self.w * self.h

    @property
    def rungs(self) -> int:
        """How many bands of rows it has, with empty rows between them."""
        return sum(filled for filled, _ in groupby(map(bool, self.rows().tolist())))

    def rows(self) -> NDArray[np.uint64]:
        """Its bits, as a number for each of `MAX_SIDE_PIXELS` rows."""
        return np.frombuffer(self.bits.to_bytes(MAX_SIDE_PIXELS**2 // 8, "little"), np.uint64)

    def mask(self) -> Mask:
        bits = np.unpackbits(self.rows()[: self.h].view(np.uint8), bitorder="little")
        return bits.reshape(self.h, -1)[:, : self.w].astype(bool)

    def mirrored(self) -> "Outline":
        return Outline.of(self.mask()[:, ::-1])

    def has_top(self, top: "Outline") -> bool:
        """Whether `top` could be this outline with its lower part hidden, as in water."""
        return self.w == top.w and self.bits & top.bits == top.bits

    def likeness(self, other: "Outline") -> float:
        """From 0 to 1: how near they are in width, height and number of pixels."""
        return size_likeness(self.size, other.size)

    def text(self) -> str:
        """The outline as a profile writes it."""
        rows = ("".join(".#"[pixel] for pixel in row) for row in self.mask().tolist())
        repeats = ((row, len(list(same))) for row, same in groupby(rows))
        return "/".join(f"{row}*{n}" if n > 1 else row for row, n in repeats)


@cache
def parse_outline(text: str) -> Outline:
    """Read an outline as a profile writes it. A ValueError begins with the profile's key."""
    parts = [_ROW.fullmatch(part) for part in "".join(text.split()).split("/")]
    rows = [part["row"] for part in parts if part for _ in range(int(part["repeats"] or 1))]
    if not all(parts) or len(set(map(len, rows))) > 1:
        fix = 'write rows of equal length in # and . with / between, such as ".#./###*2"'
        raise ValueError(f"shapes: {text[:30]!r} is not a shape; {fix}")
    mask = np.array([[pixel == "#" for pixel in row] for row in rows])
    if max(mask.shape) > MAX_SIDE_PIXELS:
        raise ValueError(f"shapes: {text[:30]!r} is too large; use at most 64 pixels a side")
    if not all(side.any() for side in (mask[0], mask[-1], mask[:, 0], mask[:, -1])):
        raise ValueError(f"shapes: {text[:30]!r} has an empty border; trim it to the # pixels")
    return Outline.of(mask)


@lru_cache(1 << 14)
def size_likeness(one: Size, other: Size) -> float:
    """From 0 to 1: how near two sizes are in width, height and number of pixels."""
    (w, h, pixels), (other_w, other_h, other_pixels) = one, other
    sides = _ratio(w + 1, other_w + 1) * _ratio(h + 1, other_h + 1)
    return float(sides * _ratio(pixels, other_pixels) ** 0.5)


def _ratio(a: int, b: int) -> float:
    """The smaller over the larger."""
    return a / b if a < b else b / a

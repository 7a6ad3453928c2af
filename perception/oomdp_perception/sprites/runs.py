"""A frame as runs: stretches of one colour along a row. The loops are compiled by numba.

A colour is 0xFFRRGGBB, and 0 is none. Most rows repeat the one above, so a run spans a whole band
of equal rows. `right` and `bottom` are one past the last column and row.
"""

import numpy as np

from oomdp.core.jit import Array, compiled, count_bits, inlined, record_type

# The console draws its playfield in cells of this many pixels, and sprites at any column.
CELL_PIXELS = 4
# The colour of a block's cells lacks this bit, so that a sprite of that colour stays apart from it.
SPRITE_BIT = 1 << 24
NO_GROUP = -1
_WORD_BITS = 64

RUN = record_type(
    top=np.int16,
    bottom=np.int16,
    left=np.int16,
    right=np.int16,
    colour=np.uint32,
    group=np.int32,  # the number of the group that it is part of, or `NO_GROUP` in terrain
)
BLOCK = record_type(colour=np.int64, first_row=np.int64, last_row=np.int64)
"""One of a screen's `blocks`: a band of playfield, such as a row of bricks."""


@compiled
def find_runs(pixels: Array, blocks: Array, backdrop: int, scratch: Array) -> tuple[Array, Array]:
    """The runs of an (H, W) frame in reading order, and the index at which each band starts.

    The last index is the number of runs. `blocks` are drawn over the colour `backdrop`.
    `scratch` has room for 2 * H * W runs, and is overwritten.
    """
    height, width = pixels.shape
    band_starts, ends = np.empty(height + 1, np.int64), np.empty(width + 1, np.int64)
    count = bands = y = 0
    while y < height:
        band_starts[bands] = count
        count = _add_row(scratch, count, pixels, y, ends, blocks, backdrop)
        y += 1
        while y < height and _repeats_row_above(pixels, y, blocks):
            y += 1
        for i in range(band_starts[bands], count):
            scratch[i].bottom = y
        bands += 1
    band_starts[bands] = count
    return scratch[:count].copy(), band_starts[: bands + 1]


@compiled
def encode(pixels: Array) -> tuple[Array, Array]:
    """Run-length code a frame row by row, as colours and lengths that `np.repeat` decodes."""
    height, width = pixels.shape
    colours, lengths = np.empty(height * width, np.uint32), np.empty(height * width, np.uint16)
    count = 0
    for y in range(height):
        start, row = 0, pixels[y]
        for x in range(1, width + 1):
            if x == width or row[x] != row[start]:
                colours[count], lengths[count] = row[start], x - start
                count += 1
                start = x
    return colours[:count].copy(), lengths[:count].copy()


@inlined
def _add_row(
    runs: Array, count: int, pixels: Array, y: int, ends: Array, blocks: Array, backdrop: int
) -> int:
    """Append the runs of row `y`, and return the new number of runs. `ends` is overwritten."""
    start = 0
    for i in range(_find_ends(pixels[y], ends)):
        colour, end = pixels[y, start], ends[i]
        left, right = _block_cells(pixels, y, start, end, blocks, backdrop)
        count = _add_run(runs, count, y, start, left, colour)
        count = _add_run(runs, count, y, left, right, colour ^ SPRITE_BIT)
        count = _add_run(runs, count, y, right, end, colour)
        start = end
    return count


@inlined
def _find_ends(row: Array, ends: Array) -> int:
    """Fill `ends` with the column after each run of `row`, and return how many there are."""
    count, one = 0, np.uint64(1)
    for first in range(0, len(row) - 1, _WORD_BITS):
        these, next_ones = row[first:], row[first + 1 : first + 1 + _WORD_BITS]
        # With no branch in it, this loop is vectorised.
        changes = np.uint64(0)
        for x in range(len(next_ones)):
            changes |= np.uint64(these[x] != next_ones[x]) << np.uint64(x)
        while changes:
            ends[count] = first + count_bits(changes ^ (changes - one))
            changes &= changes - one
            count += 1
    ends[count] = len(row)
    return count + 1


@inlined
def _block_cells(
    pixels: Array, y: int, start: int, end: int, blocks: Array, backdrop: int
) -> tuple[int, int]:
    """The columns of a run that are whole cells of a block, or an empty span at its `end`.

    What sticks out of a block into the backdrop, off the grid of cells, is a sprite of its colour.
    """
    for i in range(len(blocks)):
        block = blocks[i]
        if block.colour == pixels[y, start] and block.first_row <= y <= block.last_row:
            left, right = start, end
            if pixels[y, max(start - 1, 0)] == backdrop:
                left += -start % CELL_PIXELS
            if pixels[y, min(end, pixels.shape[1] - 1)] == backdrop:
                right -= end % CELL_PIXELS
            if right - left >= CELL_PIXELS:
                return left, right
    return end, end


@inlined
def _add_run(runs: Array, count: int, y: int, left: int, right: int, colour: int) -> int:
    """Append a run unless it is empty, and return the new number of runs."""
    if left == right:
        return count
    run = runs[count]
    run.top, run.left, run.right = y, left, right
    run.colour, run.group = colour, NO_GROUP
    return count + 1


@inlined
def _repeats_row_above(pixels: Array, y: int, blocks: Array) -> bool:
    """Whether row `y` has the same runs as the one above."""
    for i in range(len(blocks)):
        if y == blocks[i].first_row or y == blocks[i].last_row + 1:
            return False
    # With no branch in it, this loop is vectorised.
    differs, row, above = np.uint32(0), pixels[y], pixels[y - 1]
    for x in range(len(row)):
        differs = np.uint32(differs | row[x] ^ above[x])
    return not differs


@inlined
def mix(value: int) -> int:
    """A hash that may be summed over runs, in arithmetic that wraps at 64 bits."""
    value = (value ^ value >> 30) * 0x3F58476D1CE4E5B9
    value = (value ^ value >> 27) * 0x14D049BB133111EB
    return value ^ value >> 31


@inlined
def colour_bit(colour: int) -> np.uint64:
    """One of 64 bits for a colour, so that a set of colours fits in a number, give or take."""
    return np.uint64(1) << np.uint64(mix(colour) & 63)

"""A frame as runs: stretches of one colour along a row. The loops are compiled by numba.

A colour is 0xFFRRGGBB, and 0 is none. Most rows repeat the one above, so a run spans a whole band
of equal rows. `right` and `bottom` are one past the last column and row.
"""

import numpy as np

from oomdp.core.jit import Array, compiled, inlined, no_refcounts, record_type

# The console draws its playfield in cells of this many pixels, and sprites at any column.
CELL_PIXELS = 4
# The colour of a block's cells lacks this bit, so that a sprite of that colour stays apart from it.
SPRITE_BIT = 1 << 24
NO_GROUP = -1

RUN = record_type(
    top=np.int64,
    bottom=np.int64,
    left=np.int64,
    right=np.int64,
    colour=np.int64,
    group=np.int64,  # the number of the group that it is part of, or `NO_GROUP` in terrain
)
BLOCK = record_type(colour=np.int64, first_row=np.int64, last_row=np.int64)
"""One of a screen's `blocks`: a band of playfield, such as a row of bricks."""
_COLOUR_COUNT = record_type(colour=np.int64, pixels=np.int64)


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
        start = 0
        for end in ends[: _find_ends(pixels[y], ends)]:
            colour = pixels[y, start]
            left, right = _block_cells(pixels, y, start, end, blocks, backdrop)
            count = _add_run(scratch, count, y, start, left, colour)
            count = _add_run(scratch, count, y, left, right, colour ^ SPRITE_BIT)
            count = _add_run(scratch, count, y, right, end, colour)
            start = end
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


@compiled
def crop(runs: Array, group: int, x: int, y: int, w: int, h: int) -> Array:
    """The colours of one group, as an (h, w) image of its box."""
    image = np.zeros((h, w), np.uint32)
    for i in range(np.searchsorted(runs["top"], y), np.searchsorted(runs["top"], y + h)):
        run = runs[i]
        if run.group == group:
            rows = image[run.top - y : run.bottom - y]
            rows[:, run.left - x : run.right - x] = run.colour | SPRITE_BIT
    return image


@compiled
def colour_counts(pixels: Array) -> Array:
    """Each colour of a flat array, with its count. The commonest is first; in a tie, the lowest."""
    found, count = np.zeros(len(pixels), _COLOUR_COUNT), 0
    for colour in pixels:
        if not colour:
            continue
        i = 0
        while i < count and found[i].colour != colour:
            i += 1
        found[i].colour = colour
        found[i].pixels += 1
        count = max(count, i + 1)
    found = found[:count]
    return found[np.argsort(found["colour"] - (found["pixels"] << 32))]


@inlined
def _find_ends(row: Array, ends: Array) -> int:
    """Fill `ends` with the column after each run of `row`, and return how many there are."""
    count = 0
    these, next_ones = row[:-1], row[1:]
    for x in range(len(these)):
        if these[x] != next_ones[x]:
            ends[count] = x + 1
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


@no_refcounts
def _add_run(runs: Array, count: int, y: int, left: int, right: int, colour: int) -> int:
    """Append a run unless it is empty, and return the new number of runs."""
    if left == right:
        return count
    run = runs[count]
    run.top, run.left, run.right = y, left, right
    run.colour, run.group = colour, NO_GROUP
    return count + 1


@no_refcounts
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

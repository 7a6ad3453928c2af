"""The loops over pixels, compiled by numba. A colour is 0xFFRRGGBB, and 0 is none.

A run is a row of `first y, first x, last x + 1, colour, group, last y + 1`; its group is -1 in
terrain. It spans a band of equal rows, since most rows repeat the one above.
A group is a row of `hash, x, y, w, h, blocky`.
"""

from typing import Any

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted

MAX_SPRITE_WIDTH, MAX_SPRITE_HEIGHT = 40, 56
# The console draws its playfield in cells of this many pixels, and sprites at any column.
CELL_PIXELS = 4
# A patch is a hole in a sprite if terrain of its colour fills this much of its row.
_BEHIND_PIXELS = 24
_RUNG_GAP_ROWS, _BIT_GAP_COLUMNS, _BIT_GAP_ROWS = 4, 3, 2
# A sprite's part that happens to fill whole cells is smaller than this.
_SLAB_PIXELS = 32
# Taken out of the colour of playfield cells, so that a sprite that touches them stays apart.
_SPRITE_BIT = 1 << 24
Y, X0, X1, COLOUR, GROUP, Y1 = range(6)
# The layers of patches. Those of different colours are grouped only within the first two.
_MOVING, _STILL, _ALONE = range(3)
# An unsigned index needs no test for counting from the end, and a signed step would make a float.
_ONE = np.uint64(1)


@compiled
def segment(
    pixels: Array, blocks: Array, behind: int, still: Array, scratch: Array
) -> tuple[Array, Array]:
    """The runs and groups of an (H, W) frame. `scratch` is (2 * H * W, 6), and is overwritten.

    Patches of one colour that are too large for a sprite are terrain. The others are grouped where
    they touch. `blocks` has rows of `colour, first row, last row` of playfield that is drawn over
    the colour `behind`. Patches in the `still` colours are grouped only with one another.
    """
    runs, starts = _runs(pixels, blocks, behind, scratch)
    patch = np.arange(len(runs)).astype(np.uint64)
    pairs = scratch.reshape(-1, 2)
    pairs = pairs[: _join_patches(runs, starts, patch, pairs)]
    boxes = _boxes(runs, patch)
    terrain, layer, blocky = _sort_patches(runs, starts, patch, boxes, still)
    group = patch.copy()
    _join_groups(runs, pairs, group, terrain, layer)
    merged = _boxes(runs, group)
    for i in range(len(runs)):
        # Patches that chain into something too large are taken one by one.
        if _is_large(merged, group[i]):
            group[i] = patch[i]
    _join_near(runs, group, terrain, layer, blocky)
    merged = _boxes(runs, group)
    groups, numbers, count = np.empty((len(runs), 6), np.int64), np.full(len(runs), -1), 0
    for i in range(len(runs)):
        if terrain[i]:
            continue
        root = group[i]
        left, top, g = merged[root, 0], merged[root, 1], numbers[root]
        if g < 0:
            numbers[root] = g = count
            groups[g, 0], groups[g, 1], groups[g, 2], groups[g, 5] = 0, left, top, 1
            groups[g, 3], groups[g, 4] = merged[root, 2] - left, merged[root, 3] - top
            count += 1
        runs[i, GROUP] = g
        place = (runs[i, X0] - left) << 8 | runs[i, X1] - left
        # The rows' part cancels between bands, so the hash is the same however they are cut.
        rows = _mix(runs[i, Y1] - top + 1) - _mix(runs[i, Y] - top + 1)
        groups[g, 0] += _mix(place << 24 | runs[i, COLOUR] & 0xFFFFFF) * rows
        groups[g, 5] &= blocky[i]
    return runs, groups[:count]


@compiled
def encode(pixels: Array) -> tuple[Array, Array]:
    """The colour and length of each run of a frame, in reading order."""
    height, width = pixels.shape
    colours, lengths = np.empty(height * width, np.uint32), np.empty(height * width, np.uint16)
    count = 0
    for y in range(height):
        start, row = 0, pixels[y]
        for x in range(1, width + 1):
            if x == width or row[x] != row[start]:
                colours[count], lengths[count] = row[start], x - start
                count, start = count + 1, x
    return colours[:count].copy(), lengths[:count].copy()


@compiled
def crop(runs: Array, group: int, x: int, y: int, w: int, h: int) -> Array:
    """(h, w): the colours of one group."""
    out = np.zeros((h, w), np.uint32)
    for i in range(np.searchsorted(runs[:, Y], y), np.searchsorted(runs[:, Y], y + h)):
        if runs[i, GROUP] == group:
            rows = out[runs[i, Y] - y : runs[i, Y1] - y]
            rows[:, runs[i, X0] - x : runs[i, X1] - x] = runs[i, COLOUR] | _SPRITE_BIT
    return out


@compiled
def colour_counts(pixels: Array) -> Array:
    """Rows of a colour and its number of `pixels`, the commonest first and then the least."""
    found, count = np.zeros((len(pixels), 2), np.int64), 0
    for colour in pixels:
        at = 0
        while at < count and found[at, 0] != colour:
            at += 1
        if colour:
            found[at, 0], found[at, 1], count = colour, found[at, 1] + 1, max(count, at + 1)
    return found[np.argsort(found[:count, 0] - (found[:count, 1] << 32))]


@uncounted
def paint(
    terrain: Array, runs: Array, hides: Array, painted: Array, hid: Array, first: int, last: int
) -> bool:
    """Bring rows `first` to `last` of `terrain` up to date. True if that changes it.

    Under a group that `hides` it, terrain stays as it was; if never seen, it is as on the left.
    `painted` and `hid` are the last call's `runs` and `hides`, whose work need not be done again.
    """
    changed, j = False, 0
    for i in range(len(runs)):
        colour, x0, x1 = np.uint32(runs[i, COLOUR] | _SPRITE_BIT), runs[i, X0], runs[i, X1]
        hidden = runs[i, GROUP] >= 0 and hides[runs[i, GROUP]]
        while j < len(painted) and (painted[j, Y], painted[j, X0]) < (runs[i, Y], x0):
            j += 1
        if j < len(painted) and not (painted[j, GROUP] >= 0 and hid[painted[j, GROUP]]):
            same = True
            for column in range(Y1 + 1):
                same &= column == GROUP or painted[j, column] == runs[i, column]
            if same:
                continue
        for y in range(max(runs[i, Y], first), min(runs[i, Y1], last + 1)):
            if hidden:
                for x in range(max(x0, 1), x1):
                    if terrain[y, x] == 0 and terrain[y, x - 1]:
                        terrain[y, x], changed = terrain[y, x - 1], True
                continue
            differs = np.uint32(0)
            for x in range(np.uint64(x0), np.uint64(x1)):
                differs |= terrain[y, x] ^ colour
            if differs:
                changed = True
                for x in range(x0, x1):
                    terrain[y, x] = colour
    return changed


@compiled
def _runs(pixels: Array, blocks: Array, behind: int, runs: Array) -> tuple[Array, Array]:
    """The runs in reading order, and the number of each band's first."""
    height, width = pixels.shape
    starts, ends = np.empty(height + 1, np.int64), np.empty(width + 1, np.int64)
    count = bands = y = 0
    while y < height:
        starts[bands], first, start, found = count, count, 0, 0
        left_pixels, right_pixels = pixels[y, :-1], pixels[y, 1:]
        for x in range(width - 1):
            if left_pixels[x] != right_pixels[x]:
                ends[found], found = x + 1, found + 1
        ends[found] = width
        for end in ends[: found + 1]:
            colour, left, right = pixels[y, start], end, end
            for b in range(len(blocks)):
                if blocks[b, 0] == colour and blocks[b, 1] <= y <= blocks[b, 2]:
                    left = start + -start % CELL_PIXELS * (pixels[y, max(start - 1, 0)] == behind)
                    right = end - end % CELL_PIXELS * (pixels[y, min(end, width - 1)] == behind)
                    if right - left < CELL_PIXELS:
                        left = right = end
            count = _add_run(runs, count, y, start, left, colour)
            count = _add_run(runs, count, y, left, right, colour ^ _SPRITE_BIT)
            count, start = _add_run(runs, count, y, right, end, colour), end
        y, bands = y + 1, bands + 1
        while y < height and _repeats(pixels, y, blocks):
            y += 1
        for i in range(first, count):
            runs[i, Y1] = y
    starts[bands] = count
    return runs[:count].copy(), starts[: bands + 1]


@uncounted
def _add_run(runs: Array, count: int, y: int, x0: int, x1: int, colour: int) -> int:
    if x0 == x1:
        return count
    runs[count, Y], runs[count, X0], runs[count, X1] = y, x0, x1
    runs[count, COLOUR], runs[count, GROUP] = colour, -1
    return count + 1


@uncounted
def _join_patches(runs: Array, starts: Array, sets: Array, pairs: Array) -> int:
    """Unite runs of one colour that touch, or are a pixel apart.

    Fills `pairs` with the other runs that one sprite may join, and returns how many there are.
    """
    count = 0
    for band in range(len(starts) - 1):
        first, end = np.uint64(starts[band]), np.uint64(starts[band + 1])
        # Within a band of several rows, neighbours touch at their corners.
        thick = runs[first, Y1] - runs[first, Y] > 1
        for i in range(first + _ONE, end):
            k = i - _ONE
            while runs[i, X0] - runs[k, X1] <= 2:
                same = runs[k, COLOUR] == runs[i, COLOUR]
                if same and runs[i, X0] - runs[k, X1] <= 1:
                    _unite(sets, i, k)
                elif same or (thick and k + _ONE == i):
                    pairs[count, 0], pairs[count, 1], count = i, k, count + 1
                if k == first:
                    break
                k -= _ONE
        for above in range(band - 1, max(band - 3, -1), -1):
            j, stop = np.uint64(starts[above]), np.uint64(starts[above + 1])
            # Across a row between them, runs must share a column and not just a corner.
            gap = runs[first, Y] - runs[j, Y1]
            for i in range(first, end if gap <= 1 else first):
                left, right, colour = runs[i, X0] + gap, runs[i, X1] - gap, runs[i, COLOUR]
                while runs[j, X1] < left:
                    j += _ONE
                k = j
                while k < stop and runs[k, X0] <= right:
                    if runs[k, COLOUR] != colour:
                        pairs[count, 0], pairs[count, 1], count = i, k, count + 1
                    elif sets[i] != sets[k]:
                        _unite(sets, i, k)
                    k += _ONE
    _flatten(sets)
    return count


@uncounted
def _join_groups(runs: Array, pairs: Array, sets: Array, terrain: Array, layer: Array) -> None:
    """Unite the `pairs` of runs that are not terrain, and have one colour or one layer."""
    for n in range(len(pairs)):
        i, k = np.uint64(pairs[n, 0]), np.uint64(pairs[n, 1])
        if terrain[i] | terrain[k]:
            continue
        if layer[i] == layer[k] != _ALONE or runs[i, COLOUR] == runs[k, COLOUR]:
            _unite(sets, i, k)
    _flatten(sets)


@compiled
def _join_near(runs: Array, sets: Array, terrain: Array, layer: Array, blocky: Array) -> None:
    """Unite the scattered bits of one sprite, and the rungs of a ladder."""
    before = sets.copy()
    boxes, colours, cells = _boxes(runs, sets), np.zeros(len(runs), np.int64), blocky.copy()
    for i in range(len(runs)):
        colours[sets[i]] |= 1 << (_mix(runs[i, COLOUR]) & 63)
        cells[sets[i]] &= blocky[i]
    roots = [i for i in range(len(runs)) if sets[i] == i and not terrain[i]]
    for n, i in enumerate(roots):
        for m in range(n + 1, len(roots)):
            k = roots[m]
            down = boxes[k, 1] - boxes[i, 3]
            if down > _RUNG_GAP_ROWS:
                break
            across = max(boxes[k, 0] - boxes[i, 2], boxes[i, 0] - boxes[k, 2])
            if across > _BIT_GAP_COLUMNS:
                continue
            shared = colours[i] & colours[k] != 0
            if cells[i] and cells[k]:
                joined = shared and boxes[k, 0] == boxes[i, 0] and boxes[k, 2] == boxes[i, 2]
            else:
                joined = (
                    down <= _BIT_GAP_ROWS
                    and (shared or across < 0)
                    and layer[i] == layer[k] != _ALONE
                )
            if joined:
                _unite(sets, i, k)
    _flatten(sets)
    boxes = _boxes(runs, sets)
    for i in range(len(sets)):
        if _is_large(boxes, sets[i]):
            sets[i] = before[i]


@compiled
def _sort_patches(
    runs: Array, starts: Array, patch: Array, boxes: Array, still: Array
) -> tuple[Array, Array, Array]:
    """For each run: whether its patch is terrain, its layer, and whether it is made of whole cells.

    An end at which a sprite hides the patch hardly counts against its being made of cells.
    """
    count = len(runs)
    terrain, layer = np.empty(count, np.bool_), np.full(count, _MOVING, np.int8)
    blocky, balance, area = (
        np.empty(count, np.bool_),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
    )
    for i in range(count):
        terrain[i] = _is_large(boxes, patch[i])
    for i in range(count):
        p = patch[i]
        rows = runs[i, Y1] - runs[i, Y]
        area[p] += rows * (runs[i, X1] - runs[i, X0])
        balance[p] += rows * _end_vote(runs[i, X0], terrain[max(i - 1, 0)])
        balance[p] += rows * _end_vote(runs[i, X1], terrain[min(i + 1, count - 1)])
    for i in range(count):
        p = patch[i]
        if p != i:
            terrain[i], layer[i], blocky[i] = terrain[p], layer[p], blocky[p]
        elif not terrain[i]:
            behind, band = 0, np.searchsorted(starts, i, side="right")
            for k in range(starts[band - 1], starts[band]):
                if runs[k, COLOUR] == runs[i, COLOUR] and _is_large(boxes, patch[k]):
                    behind += runs[k, X1] - runs[k, X0]
            blocky[i] = balance[i] > 0
            hole = behind >= _BEHIND_PIXELS or not runs[i, COLOUR] & _SPRITE_BIT
            terrain[i] = hole and not blocky[i]
            for colour in still:
                if colour == runs[i, COLOUR]:
                    layer[i] = _STILL
            if hole or (blocky[i] and area[i] >= _SLAB_PIXELS):
                layer[i] = _ALONE
    return terrain, layer, blocky


@uncounted
def _repeats(pixels: Array, y: int, blocks: Array) -> bool:
    """Whether row `y` has the same runs as the one above."""
    differs, row, above = np.uint32(0), pixels[y], pixels[y - 1]
    for x in range(len(row)):
        differs = np.uint32(differs | row[x] ^ above[x])
    for b in range(len(blocks)):
        differs |= np.uint32(y == blocks[b, 1] or y == blocks[b, 2] + 1)
    return not differs


@compiled
def _end_vote(x: int, in_sight: bool) -> int:
    """For or against a patch's being made of cells, by where one of its runs ends."""
    return 1 if x % CELL_PIXELS == 0 else -8 if in_sight else -1


@compiled
def _boxes(runs: Array, sets: Array) -> Array:
    """At each set's root: left, top, right and bottom."""
    boxes = np.empty((len(runs), 4), np.int64)
    for i in range(len(runs)):
        r, x0, x1 = sets[i], runs[i, X0], runs[i, X1]
        if r == i:
            boxes[r, 0], boxes[r, 1], boxes[r, 2] = x0, runs[i, Y], x1
        boxes[r, 0], boxes[r, 2] = min(boxes[r, 0], x0), max(boxes[r, 2], x1)
        boxes[r, 3] = runs[i, Y1]
    return boxes


@uncounted
def _is_large(boxes: Array, i: int) -> bool:
    wide = boxes[i, 2] - boxes[i, 0] > MAX_SPRITE_WIDTH
    return bool(wide | (boxes[i, 3] - boxes[i, 1] > MAX_SPRITE_HEIGHT))


@uncounted
def _unite(sets: Array, one: Any, other: Any) -> None:
    """Every run points at an earlier one of its set, and the first at itself."""
    a, b = np.uint64(sets[one]), np.uint64(sets[other])
    while sets[a] != a:
        a = sets[a]
    while sets[b] != b:
        b = sets[b]
    sets[max(a, b)] = sets[one] = sets[other] = min(a, b)


@uncounted
def _flatten(sets: Array) -> None:
    """Make every run point at the first of its set."""
    for i in range(len(sets)):
        sets[i] = sets[sets[i]]


@uncounted
def _mix(value: int) -> int:
    """A hash that may be summed over runs, in arithmetic that wraps at 64 bits."""
    value = (value ^ value >> 30) * 0x3F58476D1CE4E5B9
    value = (value ^ value >> 27) * 0x14D049BB133111EB
    return value ^ value >> 31

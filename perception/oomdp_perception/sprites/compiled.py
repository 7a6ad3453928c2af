"""The loops over pixels, compiled by numba. A colour is 0xFFRRGGBB, and 0 is none.

A run is a row of `first y, first x, last x + 1, colour, group, last y + 1`; its group is -1 in
terrain. It spans a band of equal rows, since most rows repeat the one above.
A group is a row of `hash, x, y, w, h, blocky`.
"""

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


@compiled
def segment(
    pixels: Array, blocks: Array, behind: int, still: Array, scratch: Array
) -> tuple[Array, Array]:
    """The runs and groups of an (H, W) frame. `scratch` is (H * W, 6), and is overwritten.

    Patches of one colour that are too large for a sprite are terrain. The others are grouped where
    they touch. `blocks` has rows of `colour, first row, last row` of playfield that is drawn over
    the colour `behind`. Patches in the `still` colours are grouped only with one another.
    """
    runs, starts = _runs(pixels, blocks, behind, scratch)
    patch = np.arange(len(runs))
    _join(runs, starts, patch, np.zeros(len(runs), np.bool_), np.zeros(len(runs), np.int8), False)
    boxes = _boxes(runs, patch)
    terrain, layer, blocky = _sort_patches(runs, starts, patch, boxes, still)
    group = patch.copy()
    _join(runs, starts, group, terrain, layer, True)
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


@uncounted
def paint(terrain: Array, runs: Array, hides: Array, first: int, last: int) -> bool:
    """Bring rows `first` to `last` of `terrain` up to date. True if that changes it.

    Under a group that `hides` it, terrain stays as it was; if never seen, it is as on the left.
    """
    changed = False
    for i in range(len(runs)):
        colour, x0, x1 = np.uint32(runs[i, COLOUR] | _SPRITE_BIT), runs[i, X0], runs[i, X1]
        hidden = runs[i, GROUP] >= 0 and hides[runs[i, GROUP]]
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
def shift_votes(before: Array, now: Array, first: int, last: int, axis: int, reach: int) -> Array:
    """How many of the edges in these rows of `now` were in `before` at each shift along `axis`.

    Entry `reach + s` is for a picture that has moved by s pixels. The last is the number of edges.
    """
    votes, (height, width) = np.zeros(2 * reach + 2, np.int64), now.shape
    dx, dy = 1 - axis, axis
    # Playfield is the same over a cell's width, and mostly over two rows.
    for y in range(max(first, dy), last + 1, 2 - axis):
        for x in range(dx, width, 1 + (CELL_PIXELS - 1) * axis):
            a, b = now[y - dy, x - dx], now[y, x]
            if a == b:
                continue
            votes[-1] += 1
            for s in range(-reach, reach + 1):
                u, v = x - s * dx, y - s * dy
                if dx <= u < width and dy <= v < height:
                    votes[reach + s] += before[v, u] == b and before[v - dy, u - dx] == a
    return votes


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
def _join(runs: Array, starts: Array, sets: Array, skip: Array, layer: Array, mixed: bool) -> None:
    """Unite runs that touch or nearly do: those of one colour, and if `mixed`, any of one layer."""
    for band in range(len(starts) - 1):
        for above in range(max(band - 2, 0), band + 1):
            down = max(runs[starts[band], Y] - runs[starts[above], Y1] + 1, 0)
            if down > 2:
                continue
            reach, j = (1 + mixed, 0, -1)[down], starts[above]
            for i in range(starts[band], starts[band + 1]):
                if skip[i]:
                    continue
                while runs[j, X1] + reach < runs[i, X0]:
                    j += 1
                for k in range(j, min(starts[above + 1], i)):
                    if runs[k, X0] > runs[i, X1] + reach:
                        break
                    # Within a band of several rows, neighbours touch at their corners.
                    touch = down or (runs[i, Y1] - runs[i, Y] > 1 and k == i - 1)
                    unlike = mixed and touch and layer[i] == layer[k] != _ALONE
                    if (unlike or runs[k, COLOUR] == runs[i, COLOUR]) and not skip[k]:
                        _unite(sets, i, k)
    for i in range(len(sets)):
        sets[i] = sets[sets[i]]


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
    for i in range(len(sets)):
        sets[i] = sets[sets[i]]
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
def _unite(sets: Array, one: int, other: int) -> None:
    """Every run points at an earlier one of its set, and the first at itself."""
    a, b = one, other
    while sets[a] != a:
        a = sets[a]
    while sets[b] != b:
        b = sets[b]
    sets[max(a, b)] = sets[one] = sets[other] = min(a, b)


@uncounted
def _mix(value: int) -> int:
    """A hash that may be summed over runs, in arithmetic that wraps at 64 bits."""
    value = (value ^ value >> 30) * 0x3F58476D1CE4E5B9
    value = (value ^ value >> 27) * 0x14D049BB133111EB
    return value ^ value >> 31

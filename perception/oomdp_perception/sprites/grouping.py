"""From a frame's runs to terrain and groups. The loops are compiled by numba.

A patch is a connected set of runs of one colour. A patch that is too large for a sprite is terrain.
A group is a set of the other patches that touch or nearly do: one sprite, or several that overlap.
A patch or a group is blocky if it is made of whole playfield cells, as walls and dots are.
"""

import numpy as np

from oomdp.core.jit import Array, compiled, inlined, no_refcounts, record_type
from oomdp_perception.sprites.noise import mark_noise, patterned_specks
from oomdp_perception.sprites.runs import (
    CELL_PIXELS,
    NO_GROUP,
    SPRITE_BIT,
    colour_bit,
    find_runs,
    mix,
)
from oomdp_perception.sprites.unions import boxes_of, flatten, is_large, unite

GROUP = record_type(hash=np.int64, x=np.int64, y=np.int64, w=np.int64, h=np.int64, blocky=np.int64)
"""A group's box. Groups with equal pixels have an equal `hash`, wherever they are."""
RUN_PAIR = record_type(later=np.uint32, earlier=np.uint32)
"""The indices of two runs that are near enough to be of one sprite."""

# A patch is a hole in a sprite if terrain of its colour fills this much of its row.
_HOLE_TERRAIN_PIXELS = 24
# The widest gaps between the rungs of a ladder, and between the scattered bits of a sprite.
_RUNG_GAP_ROWS = 4
_BIT_GAP_COLUMNS, _BIT_GAP_ROWS = 3, 2
# A sprite's part that happens to fill whole cells is smaller than this.
_SLAB_PIXELS = 32
# One end of a run that is plainly off the grid outweighs this many that are on it.
_OFF_GRID_WEIGHT = 8
# The layers of patches. Patches of different colours are grouped only within one of the first two.
_MOVING, _STILL, _ALONE = range(3)
# An unsigned index needs no test for counting from the end, and a signed step would make a float.
_ONE = np.uint64(1)


@compiled
def segment(
    pixels: Array,
    blocks: Array,
    backdrop: int,
    still_colours: Array,
    by_shape: bool,
    wanted: int,
    run_scratch: Array,
    pair_scratch: Array,
) -> tuple[Array, Array, Array]:
    """The runs of an (H, W) frame, its groups, and a hash of each group's pixels and place.

    Patches in `still_colours` are grouped only with one another. `by_shape` is the screen's key.
    A group is left out unless it has one of the `wanted` colours, each of which is a `colour_bit`.
    The two scratch arrays are overwritten.
    """
    runs, band_starts = find_runs(pixels, blocks, backdrop, run_scratch)
    patches = np.arange(len(runs)).astype(np.uint64)
    near_pairs = pair_scratch[: _join_patches(runs, band_starts, patches, pair_scratch)]
    boxes = boxes_of(runs, patches)
    terrain, layer, blocky = _classify_patches(runs, patches, boxes, still_colours, by_shape)
    if by_shape:
        mark_noise(runs, patches, boxes, terrain)
    # Most runs are terrain, and the rest of the work is on the others alone.
    kept, own_patches, own_pairs = _without_terrain(terrain, patches, near_pairs)
    own, layer, blocky = runs[kept], layer[kept], blocky[kept]
    sets = own_patches.copy()
    _join_touching(own, own_pairs, sets, layer)
    _undo_large(own, sets, own_patches)
    touching = sets.copy()
    _join_scattered(own, sets, layer, blocky)
    chains, is_noise = sets.copy(), np.zeros(len(own), np.bool_)
    _undo_large(own, sets, touching)
    if by_shape:
        is_noise = patterned_specks(own, chains, sets, blocky)
    groups = _number_groups(own, sets, is_noise | ~_has_any(own, sets, wanted), blocky)
    for i in range(len(kept)):
        runs[kept[i]].group = own[i].group
    keys = np.empty(len(groups), np.int64)
    for i, group in enumerate(groups):
        keys[i] = group.hash + mix(group.x << 16 | group.y)
    return runs, groups, keys


@compiled
def _without_terrain(terrain: Array, patches: Array, pairs: Array) -> tuple[Array, Array, Array]:
    """The indices of the runs that are not terrain, and their patches and pairs, numbered anew.

    `pairs` is overwritten.
    """
    kept, numbers = np.empty(len(terrain), np.int64), np.empty(len(terrain), np.int64)
    own_patches, count = np.empty(len(terrain), np.uint64), 0
    for i in range(len(terrain)):
        if not terrain[i]:
            kept[count], numbers[i] = i, count
            own_patches[count] = numbers[patches[i]]
            count += 1
    own_pairs = 0
    for n in range(len(pairs)):
        later, earlier = pairs[n].later, pairs[n].earlier
        if not (terrain[later] or terrain[earlier]):
            pairs[own_pairs].later, pairs[own_pairs].earlier = numbers[later], numbers[earlier]
            own_pairs += 1
    return kept[:count], own_patches[:count], pairs[:own_pairs]


@no_refcounts
def _join_patches(runs: Array, band_starts: Array, sets: Array, pairs: Array) -> int:
    """Unite the runs of one colour that touch, or are a pixel apart.

    Fills `pairs` with the other runs that one sprite may join, and returns how many there are.
    """
    count = 0
    for band in range(len(band_starts) - 1):
        count = _join_within_band(runs, band_starts, band, sets, pairs, count)
        for above in range(band - 1, max(band - 3, -1), -1):
            count = _join_bands(runs, band_starts, band, above, sets, pairs, count)
    flatten(sets)
    return count


@inlined
def _join_within_band(
    runs: Array, band_starts: Array, band: int, sets: Array, pairs: Array, count: int
) -> int:
    """The part of `_join_patches` for runs side by side. Returns the new number of pairs."""
    first, end = np.uint64(band_starts[band]), np.uint64(band_starts[band + 1])
    # Within a band of several rows, neighbours touch at their corners.
    thick = runs[first].bottom - runs[first].top > 1
    for i in range(first + _ONE, end):
        k = i - _ONE
        while runs[i].left - runs[k].right <= 2:
            same_colour = runs[k].colour == runs[i].colour
            if same_colour and runs[i].left - runs[k].right <= 1:
                unite(sets, i, k)
            elif same_colour or (thick and k + _ONE == i):
                pairs[count].later, pairs[count].earlier = i, k
                count += 1
            if k == first:
                break
            k -= _ONE
    return count


@inlined
def _join_bands(
    runs: Array, band_starts: Array, band: int, above: int, sets: Array, pairs: Array, count: int
) -> int:
    """The part of `_join_patches` for one band and one above. Returns the new number of pairs."""
    first, end = np.uint64(band_starts[band]), np.uint64(band_starts[band + 1])
    leftmost, stop = np.uint64(band_starts[above]), np.uint64(band_starts[above + 1])
    gap = runs[first].top - runs[leftmost].bottom
    if gap > 1:
        return count
    for i in range(first, end):
        # Across a row between them, runs must share a column and not just a corner.
        left, right, colour = runs[i].left + gap, runs[i].right - gap, runs[i].colour
        while runs[leftmost].right < left:
            leftmost += _ONE
        k = leftmost
        while k < stop and runs[k].left <= right:
            if runs[k].colour != colour:
                pairs[count].later, pairs[count].earlier = i, k
                count += 1
            elif sets[i] != sets[k]:
                unite(sets, i, k)
            k += _ONE
    return count


@compiled
def _classify_patches(
    runs: Array, patches: Array, boxes: Array, still_colours: Array, by_shape: bool
) -> tuple[Array, Array, Array]:
    """For each run: whether its patch is terrain, the patch's layer, and whether it is blocky."""
    count = len(runs)
    large = np.empty(count, np.bool_)
    for i in range(count):
        large[i] = is_large(boxes, patches[i])
    area, grid_votes, enclosed = _measure_patches(runs, patches, large)
    terrain, blocky = large.copy(), np.empty(count, np.bool_)
    layer = np.full(count, _MOVING, np.int8)
    for i in range(count):
        root = patches[i]
        if root != i:
            terrain[i], layer[i], blocky[i] = terrain[root], layer[root], blocky[root]
        elif not large[i]:
            blocky[i] = grid_votes[i] > 0
            hole = _is_hole(runs, large, i)
            if by_shape and enclosed[i] and not blocky[i]:
                hole = False  # It is a ball, say, in the colour of a wall that is level with it.
            terrain[i] = hole and not blocky[i]
            for colour in still_colours:
                if colour == runs[i].colour:
                    layer[i] = _STILL
            if hole or (blocky[i] and area[i] >= _SLAB_PIXELS):
                layer[i] = _ALONE
    return terrain, layer, blocky


@compiled
def _measure_patches(runs: Array, patches: Array, large: Array) -> tuple[Array, Array, Array]:
    """Three facts at each patch's root.

    They are its area in pixels, the votes of its ends for its being blocky, and whether each of
    its rows has one and the same terrain on both sides.
    """
    count = len(runs)
    area, votes = np.zeros(count, np.int64), np.zeros(count, np.int64)
    enclosed = np.ones(count, np.bool_)
    for i in range(count):
        if large[i]:
            continue
        run, root = runs[i], patches[i]
        rows = run.bottom - run.top
        area[root] += rows * (run.right - run.left)
        before, after = max(i - 1, 0), min(i + 1, count - 1)
        votes[root] += rows * _grid_vote(run.left, large[before])
        votes[root] += rows * _grid_vote(run.right, large[after])
        enclosed[root] &= large[before] and patches[before] == patches[after]
    return area, votes, enclosed


@inlined
def _grid_vote(x: int, beside_terrain: bool) -> int:
    """The vote for or against a patch's being blocky, by the column at which a run of it ends."""
    if x % CELL_PIXELS == 0:
        return 1
    # Beside a sprite, the true end may be hidden, so being off the grid counts for little.
    return -_OFF_GRID_WEIGHT if beside_terrain else -1


@inlined
def _is_hole(runs: Array, large: Array, i: int) -> bool:
    """Whether run `i` is a block, or terrain of its colour that shows through a sprite."""
    if not runs[i].colour & SPRITE_BIT:
        return True
    first = i
    while runs[first].left > 0:
        first -= 1
    terrain_pixels = 0
    for k in range(first, len(runs)):
        if runs[k].top != runs[i].top:
            break
        if runs[k].colour == runs[i].colour and large[k]:
            terrain_pixels += runs[k].right - runs[k].left
    return terrain_pixels >= _HOLE_TERRAIN_PIXELS


@no_refcounts
def _join_touching(runs: Array, pairs: Array, sets: Array, layer: Array) -> None:
    """Unite the `pairs` of runs that have one colour or one layer."""
    for n in range(len(pairs)):
        i, k = np.uint64(pairs[n].later), np.uint64(pairs[n].earlier)
        if layer[i] == layer[k] != _ALONE or runs[i].colour == runs[k].colour:
            unite(sets, i, k)
    flatten(sets)


@compiled
def _join_scattered(runs: Array, sets: Array, layer: Array, blocky: Array) -> None:
    """Unite the scattered bits of one sprite, and the rungs of a ladder."""
    boxes, all_blocky = boxes_of(runs, sets), blocky.copy()
    colour_bits = np.zeros(len(runs), np.uint64)
    for i in range(len(runs)):
        colour_bits[sets[i]] |= colour_bit(runs[i].colour)
        all_blocky[sets[i]] &= blocky[i]
    roots = [i for i in range(len(runs)) if sets[i] == i]
    for n, i in enumerate(roots):
        for m in range(n + 1, len(roots)):
            k = roots[m]
            upper, lower = boxes[i], boxes[k]
            rows_apart = lower.top - upper.bottom
            if rows_apart > _RUNG_GAP_ROWS:
                break  # The roots are in reading order, so the rest are further still.
            columns_apart = max(lower.left - upper.right, upper.left - lower.right)
            if columns_apart > _BIT_GAP_COLUMNS:
                continue
            share_a_colour = colour_bits[i] & colour_bits[k] != 0
            if all_blocky[i] and all_blocky[k]:
                joined = share_a_colour and lower.left == upper.left and lower.right == upper.right
            else:
                joined = (
                    rows_apart <= _BIT_GAP_ROWS
                    and (share_a_colour or columns_apart < 0)
                    and layer[i] == layer[k] != _ALONE
                )
            if joined:
                unite(sets, i, k)
    flatten(sets)


@compiled
def _undo_large(runs: Array, sets: Array, before: Array) -> None:
    """Split each set that has chained into something too large back into those of `before`."""
    boxes = boxes_of(runs, sets)
    for i in range(len(runs)):
        if is_large(boxes, sets[i]):
            sets[i] = before[i]


@compiled
def _has_any(runs: Array, sets: Array, wanted: int) -> Array:
    """For each run, whether its set has a colour whose bit is `wanted`."""
    found = np.zeros(len(runs), np.bool_)
    for i in range(len(runs)):
        found[sets[i]] |= colour_bit(runs[i].colour | SPRITE_BIT) & np.uint64(wanted) != 0
    for i in range(len(runs)):
        found[i] = found[sets[i]]
    return found


@compiled
def _number_groups(runs: Array, sets: Array, left_out: Array, blocky: Array) -> Array:
    """Make a group of each set that is not `left_out`, and write its number into its runs."""
    boxes = boxes_of(runs, sets)
    groups, numbers, count = np.empty(len(runs), GROUP), np.full(len(runs), NO_GROUP), 0
    for i in range(len(runs)):
        if left_out[i]:
            continue
        run, root = runs[i], sets[i]
        box = boxes[root]
        if numbers[root] == NO_GROUP:
            numbers[root], new = count, groups[count]
            new.x, new.y = box.left, box.top
            new.w, new.h = box.right - box.left, box.bottom - box.top
            new.hash, new.blocky = 0, True
            count += 1
        run.group = numbers[root]
        group = groups[run.group]
        columns = (run.left - box.left) << 8 | run.right - box.left
        # The rows' part cancels between bands, so the hash is the same however they are cut.
        rows = mix(run.bottom - box.top + 1) - mix(run.top - box.top + 1)
        group.hash += mix(columns << 24 | run.colour & 0xFFFFFF) * rows
        group.blocky &= blocky[i]
    return groups[:count]

"""Static and shimmering fields, whose specks are no objects. The loops are compiled by numba."""

import numpy as np

from oomdp.core.jit import Array, compiled, count_bits
from oomdp_perception.appearance import MAX_SIDE
from oomdp_perception.sprites.runs import colour_bit
from oomdp_perception.sprites.unions import boxes_of, is_large

# Colours are counted in strips of this many columns. No few sprites have this many between them.
_STRIP_COLUMNS, _NOISE_COLOURS = 8, 26
_SPECK_ROWS = 4
# A chain of at least this many specks is a dotted line or a pattern.
_CHAIN_SPECKS = 8
# This many specks of a single row, off the playfield's grid, are static or a field of stars.
_STATIC_SPECKS = 64


@compiled
def mark_noise(runs: Array, patches: Array, boxes: Array, terrain: Array) -> None:
    """Mark as `terrain` the runs of thin patches that lie among too many colours."""
    colour_bits = np.zeros(MAX_SIDE // _STRIP_COLUMNS, np.uint64)
    for i in range(len(runs)):
        if not terrain[i]:
            colour_bits[runs[i].left // _STRIP_COLUMNS] |= colour_bit(runs[i].colour)
    colours = np.array([count_bits(bits) for bits in colour_bits])
    if colours.max() < _NOISE_COLOURS:
        return
    for i in range(len(runs)):
        box = boxes[patches[i]]
        # A strip at the edge of the noise has only some of it.
        is_noisy = 2 * colours[box.left // _STRIP_COLUMNS] >= _NOISE_COLOURS
        if is_noisy and box.bottom - box.top <= _SPECK_ROWS:
            terrain[i] = True


@compiled
def patterned_specks(runs: Array, chains: Array, parts: Array, blocky: Array) -> Array:
    """For each run, whether its part is a speck of static, or of a chain too large for a sprite."""
    chain_boxes, boxes = boxes_of(runs, chains), boxes_of(runs, parts)
    is_speck, specks = np.zeros(len(runs), np.bool_), np.zeros(len(runs), np.int64)
    off_grid = 0
    for i in range(len(runs)):
        rows = boxes[parts[i]].bottom - boxes[parts[i]].top
        is_speck[i] = rows <= _SPECK_ROWS
        if is_speck[i] and parts[i] == i:
            specks[chains[i]] += 1
            if rows == 1 and not blocky[i]:
                off_grid += 1
    if off_grid < _STATIC_SPECKS:
        for i in range(len(runs)):
            is_speck[i] &= specks[chains[i]] >= _CHAIN_SPECKS and is_large(chain_boxes, chains[i])
    return is_speck

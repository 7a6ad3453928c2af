"""Disjoint sets of runs (union-find), and their boxes. The loops are compiled by numba.

`sets[i]` is an earlier run of the set of run `i`. A set's first run, its root, points at itself.
"""

from typing import Any

import numpy as np

from oomdp.core.jit import Array, compiled, inlined, no_refcounts, record_type

MAX_SPRITE_WIDTH, MAX_SPRITE_HEIGHT = 40, 56
_BOX = record_type(left=np.int16, top=np.int16, right=np.int16, bottom=np.int16)


@inlined
def unite(sets: Array, one: Any, other: Any) -> None:
    """Join the sets of two runs."""
    a, b = np.uint64(sets[one]), np.uint64(sets[other])
    while sets[a] != a:
        a = sets[a]
    while sets[b] != b:
        b = sets[b]
    sets[max(a, b)] = sets[one] = sets[other] = min(a, b)


@no_refcounts
def flatten(sets: Array) -> None:
    """Make every run point straight at its root."""
    for i in range(len(sets)):
        sets[i] = sets[sets[i]]


@compiled
def boxes_of(runs: Array, sets: Array) -> Array:
    """The box of each of the flattened `sets`, at the index of its root."""
    boxes = np.empty(len(runs), _BOX)
    for i in range(len(runs)):
        run, box = runs[i], boxes[sets[i]]
        if sets[i] == i:
            box.left, box.top, box.right = run.left, run.top, run.right
        box.left, box.right = min(box.left, run.left), max(box.right, run.right)
        box.bottom = run.bottom
    return boxes


@inlined
def is_large(boxes: Array, root: int) -> bool:
    """Whether a set is too large to be a sprite."""
    box = boxes[root]
    too_wide = box.right - box.left > MAX_SPRITE_WIDTH
    too_tall = box.bottom - box.top > MAX_SPRITE_HEIGHT
    return bool(too_wide | too_tall)

"""Counts for exploration: how often each action has been tried in each small area, by a hash."""

import numpy as np

from oomdp.core.jit import Array, no_refcounts
from oomdp.dynamics.platformer.simulator.body import CARRIED, NONE, SUPPORTED

# A slow climb moves in few of its ticks, so it takes this many tries to find that one goes nowhere.
# Nor does a climb that something has cut short tell much. Any other outcome counts as this many.
ENOUGH_TRIES = 6
_SLOTS = 1 << 18
_AREA_WIDTH = 4  # An area is this many pixels wide, and twice that on a carrier, which is fast.
_AREA_HEIGHT = 8
_OFFSET_PIXELS = 400  # This makes a place positive, even if it is measured from an object.
_FIRST_ANCHOR = 200  # Anchor classes are numbered from here, after all the layouts.


def new_try_counts() -> Array:
    """Return a count of zero for each slot."""
    return np.zeros(_SLOTS, np.int32)


@no_refcounts
def rung_slot(layout: int, action: int, x: float, y: float) -> int:
    """Hash an action and one column of a floor. A game may want the very middle of a ladder."""
    return try_slot(SUPPORTED, NONE, -1 - layout, action, _AREA_WIDTH * x, y)


@no_refcounts
def try_slot(mode: int, anchor: int, layout: int, action: int, x: float, y: float) -> int:
    """Hash an action and an area. The place is from an `anchor` class, or else in a layout."""
    width = 2 * _AREA_WIDTH if mode == CARRIED else _AREA_WIDTH
    column, row = int((x + _OFFSET_PIXELS) // width), int((y + _OFFSET_PIXELS) // _AREA_HEIGHT)
    frame = layout if anchor == NONE else _FIRST_ANCHOR + anchor
    key = (((column * 131 + row) * 331 + frame) * 37 + action) * 3 + mode
    return (key * 2654435761 >> 12) % _SLOTS  # This is Knuth's multiplicative hash.

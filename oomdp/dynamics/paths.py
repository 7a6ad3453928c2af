"""The layout of a forecast of where objects will be."""

from oomdp.core.jit import PAIR, record_type

PATH = record_type(middle=PAIR, half_size=PAIR, spread=PAIR)
"""One object at one tick, in pixels. A forecast is an array of them, of shape (objects, ticks + 1).

Attributes:
    middle: The middle of the object's box.
    half_size: Half of the box's width and height.
    spread: How far the true middle may be from `middle`.
"""

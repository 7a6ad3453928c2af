"""What the detector reports."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.state import Attributes

Box = tuple[int, int, int, int]  # x, y, w, h
Image = NDArray[np.uint8]


class Detection(NamedTuple):
    """One object in one frame.

    `x, y, w, h` is the tight box, which changes with the pose and is cut at the screen's edges.
    `body` does neither, and `anchor` is the middle of the body's last row. `partial` says that
    too little showed to be sure of the body or of `attrs`, so both are the best guess.
    """

    cls: str
    x: int
    y: int
    w: int
    h: int
    attrs: Attributes
    anchor: tuple[int, int]
    body: Box
    partial: bool = False


class Candidate(NamedTuple):
    """A merged box, with either the object that it is or the reason why it is none."""

    box: Box
    detection: Detection | None
    reason: str = ""


def anchor_of(body: Box) -> tuple[int, int]:
    x, y, w, h = body
    return x + w // 2, y + h - 1


def top_speed(w: int, h: int) -> int:
    """The most pixels a frame that a sprite of this size moves by. A thin one may be a shot."""
    return 10 if min(w, h) <= 2 else 3

"""What the detector reports."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.state import Attributes, Value

Box = tuple[int, int, int, int]  # x, y, w, h
Image = NDArray[np.uint8]

# In pixels a frame. A sprite that is two pixels thick or less may be a shot.
SPRITE_SPEED, _SHOT_SPEED = 3, 10


class Detection(NamedTuple):
    """One object in one frame.

    `x, y, w, h` is the tight box, which changes with the pose and is cut at the screen's edges.
    `body` is the box that dynamics use, which does neither.
    `anchor` is the middle of the body's last row.
    `partial` says that too little showed to be sure of `body` or `attrs`, so both are guesses.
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

    @property
    def box(self) -> Box:
        return self.x, self.y, self.w, self.h

    @property
    def size(self) -> tuple[int, int, int]:
        """The width, height and area of its box."""
        return self.w, self.h, self.w * self.h

    @property
    def colour(self) -> Value | None:
        """A sprite's commonest colour."""
        for name, value in self.attrs:
            if name == "colour":
                return value
        return None

    def is_near(self, other: "Detection", reach: int) -> bool:
        """Whether the two boxes are less than `reach` pixels apart. With 0, they overlap."""
        return (
            -other.w - reach < other.x - self.x < self.w + reach
            and -other.h - reach < other.y - self.y < self.h + reach
        )


class Candidate(NamedTuple):
    """A merged box, with either the object that it is or the reason why it is none."""

    box: Box
    detection: Detection | None
    reason: str = ""


def anchor_of(body: Box) -> tuple[int, int]:
    """The middle of the body's last row, as x and y."""
    x, y, w, h = body
    return x + w // 2, y + h - 1


def top_speed(w: int, h: int) -> int:
    """The most pixels a frame that a sprite of this size is expected to move."""
    return _SHOT_SPEED if min(w, h) <= 2 else SPRITE_SPEED


def centred_start(start: int, shown: int, size: int, region: tuple[int, int]) -> int:
    """Where a body of `size` pixels begins on one axis, if `shown` pixels show from `start` on.

    The body is centred on what shows. Where an end of `region` cuts it, it reaches past that end.
    """
    first, last = region
    if shown < size and start <= first:
        return start + shown - size
    if shown < size and start + shown > last:
        return start
    return start + (shown - size) // 2

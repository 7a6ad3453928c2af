"""What the last few ticks were like, which no one frame shows."""

from collections.abc import Sequence
from typing import NamedTuple

from oomdp.core.transition import Vector

_CELL_PIXELS, _CELLS = 6, 48


class History(NamedTuple):
    """`last` and `earlier` are the presses of the latest two ticks: across, down and fire.

    In ticks, the last has been `held`, and the player has `stayed` put. He is `facing` the way last
    pressed across. The `view` has moved by `scroll` pixels in the tick. `trail` has a bit for each
    cell that he has been in.
    """

    last: tuple[int, int, int] = 0, 0, 0
    earlier: tuple[int, int, int] = 0, 0, 0
    held: int = 0
    stayed: int = 0
    facing: int = 1
    scroll: int = 0
    view: Vector = 0, 0
    trail: int = 0

    def been(self, x: float, y: float) -> bool:
        """Whether the player's middle has been near this place in the episode."""
        return bool(self.trail >> _cell(x, y) & 1)

    def after(
        self, pressed: frozenset[str], at: Sequence[float], moved: bool, view: Vector
    ) -> "History":
        across = ("right" in pressed) - ("left" in pressed)
        press = across, ("down" in pressed) - ("up" in pressed), int("fire" in pressed)
        return History(
            press,
            self.last,
            (self.held + 1) * (press == self.last),
            0 if moved else self.stayed + 1,
            across or self.facing,
            sum(view) - sum(self.view),
            view,
            self.trail | 1 << _cell(*at),
        )


def _cell(x: float, y: float) -> int:
    return int(y // _CELL_PIXELS % _CELLS) * _CELLS + int(x // _CELL_PIXELS % _CELLS)

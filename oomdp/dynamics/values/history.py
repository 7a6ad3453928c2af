"""What the last few ticks were like, which no one frame shows."""

from typing import NamedTuple

from oomdp.core.transition import Vector


class History(NamedTuple):
    """`last` and `earlier` are the latest two presses: across, down and fire, each -1 to 1.

    In ticks, the last has been `held`, and the player has `stayed` put. He is `facing` the way last
    pressed across. The `view` has moved by `scroll` pixels in the tick.
    """

    last: tuple[int, int, int] = 0, 0, 0
    earlier: tuple[int, int, int] = 0, 0, 0
    held: int = 0
    stayed: int = 0
    facing: int = 1
    scroll: int = 0
    view: Vector = 0, 0

    def after(self, pressed: frozenset[str], moved: bool, view: Vector) -> "History":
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
        )

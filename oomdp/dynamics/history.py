"""What the player has been doing lately, which no single observation shows."""

from typing import NamedTuple

from oomdp.core.transition import Vector
from oomdp.dynamics.screen import Point

# The places that the player has been to are remembered on a square grid of this many cells a side.
_CELLS = 48
_CELL_PIXELS = 6


class Joystick(NamedTuple):
    """`x` is -1 for left and 1 for right, `y` -1 for up and 1 for down, and `fire` 1 if pressed."""

    x: int = 0
    y: int = 0
    fire: int = 0

    @staticmethod
    def of(pressed: frozenset[str]) -> "Joystick":
        x = int("right" in pressed) - int("left" in pressed)
        y = int("down" in pressed) - int("up" in pressed)
        return Joystick(x, y, int("fire" in pressed))


class History(NamedTuple):
    """The recent past of one episode.

    Attributes:
        last: The joystick in the last tick, and `earlier` in the one before.
        ticks_held: The ticks since the joystick changed.
        ticks_still: The ticks since the player moved.
        facing: -1 if left was pressed more lately than right, and else 1.
        aim: The direction that was pressed last, in x and y.
        scroll: How far the view moved in the last tick, in pixels.
        view: Where the screen's top left corner is in the world.
        visited: A bit for each cell that the player has been in.
    """

    last: Joystick = Joystick()
    earlier: Joystick = Joystick()
    ticks_held: int = 0
    ticks_still: int = 0
    facing: int = 1
    aim: Vector = 0, 0
    scroll: int = 0
    view: Vector = 0, 0
    visited: int = 0

    def has_visited(self, x: float, y: float) -> bool:
        """Whether the player's middle has been near this place in the episode."""
        return bool(self.visited >> _cell(x, y) & 1)

    def after(self, pressed: frozenset[str], at: Point, moved: bool, view: Vector) -> "History":
        """The history one tick later, with the player `at` this place."""
        joystick = Joystick.of(pressed)
        return History(
            last=joystick,
            earlier=self.last,
            ticks_held=self.ticks_held + 1 if joystick == self.last else 0,
            ticks_still=0 if moved else self.ticks_still + 1,
            facing=joystick.x or self.facing,
            aim=(joystick.x, joystick.y) if joystick.x or joystick.y else self.aim,
            scroll=sum(view) - sum(self.view),
            view=view,
            visited=self.visited | 1 << _cell(*at),
        )


def _cell(x: float, y: float) -> int:
    return int(y // _CELL_PIXELS % _CELLS) * _CELLS + int(x // _CELL_PIXELS % _CELLS)

"""The sides of the screen, and the directions of the joystick, as numbers."""

from oomdp.core.transition import Vector
from oomdp.dynamics.screen import BOTTOM, LEFT, RIGHT, TOP

HORIZONTAL_SIDES = (RIGHT, LEFT)
ALL_SIDES = (RIGHT, LEFT, BOTTOM, TOP)


def side_of(direction: Vector) -> int:
    """Return the side of the screen that a direction along one axis leads to."""
    dx, dy = direction
    if dy:
        return TOP if dy < 0 else BOTTOM
    return LEFT if dx < 0 else RIGHT


def stick_x(pressed: frozenset[str]) -> int:
    """Return 1 if the stick is pushed right, -1 if it is pushed left, or else 0."""
    return ("right" in pressed) - ("left" in pressed)


def stick_y(pressed: frozenset[str]) -> int:
    """Return 1 if the stick is pushed down, -1 if it is pushed up, or else 0."""
    return ("down" in pressed) - ("up" in pressed)

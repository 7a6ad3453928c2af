"""Macros: joystick positions held for so many frames."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import msgspec
import numpy as np
from ale_py import Action

from oomdp.core.errors import unknown_name

# ALE's 18 actions, in its own order.
_STICK = ("up", "right", "left", "down", "up+right", "up+left", "down+right", "down+left")
_ACTIONS = ("nothing", "fire", *_STICK, *(f"{stick}+fire" for stick in _STICK))
_BY_BUTTONS = {frozenset(name.split("+")): i for i, name in enumerate(_ACTIONS)}
_BUTTONS = ("nothing", "fire", "up", "down", "left", "right")
NOOP = 0
MAX_FRAMES = 600  # of one part of a macro, and of the wait for a landing
MAX_MACRO_FRAMES = 3_600


class Hold(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Part of a macro: `press` is "nothing", or buttons joined by "+", such as "right+fire"."""

    press: str
    frames: int

    def __post_init__(self) -> None:
        try:
            joystick(self.press)
        except ValueError as error:
            raise ValueError(f"press: {error}") from None
        if not 1 <= self.frames <= MAX_FRAMES:
            raise ValueError(f"frames: is {self.frames}; use 1 to {MAX_FRAMES}")


def joystick(press: str) -> int:
    """ALE's number for the action that holds these buttons."""
    buttons = frozenset(button.strip().lower() for button in press.split("+"))
    if unknown := buttons.difference(_BUTTONS):
        raise unknown_name("button", min(unknown), _BUTTONS)
    if buttons not in _BY_BUTTONS:
        raise ValueError(f"a joystick cannot press {press!r}; drop one of those buttons")
    return _BY_BUTTONS[buttons]


def frame_by_frame(macro: Iterable[Hold]) -> tuple[int, ...]:
    """ALE's action for each frame of a macro."""
    return tuple(action for hold in macro for action in [joystick(hold.press)] * hold.frames)


def action_meaning(macro: Iterable[Hold]) -> str:
    """ALE's name, such as "RIGHTFIRE", for the first thing that a macro presses."""
    pressed = (action for action in frame_by_frame(macro) if action != NOOP)
    return Action(next(pressed, NOOP)).name


@lru_cache(1 << 10)
def stick_of(actions: tuple[int, ...]) -> tuple[int, int]:
    """Where some frames of ALE's actions mostly hold the stick: -1, 0 or 1 rightwards, and down."""
    held = Counter(button for action in actions for button in _ACTIONS[action].split("+"))
    right, down = np.sign([held["right"] - held["left"], held["down"] - held["up"]]).tolist()
    return right, down


def buttons_of(macro: Iterable[Hold]) -> frozenset[str]:
    """Every button that is pressed in the course of a macro."""
    pressed = (_ACTIONS[joystick(hold.press)].split("+") for hold in macro)
    return frozenset().union(*pressed) - {"nothing"}

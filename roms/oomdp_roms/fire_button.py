"""An experiment of discovery: whether a game notices a brief press of the fire button.

Many games take a new press for each shot, so brief presses fire fastest. But some read the button
only every few frames, and then miss all such presses of an episode or none, by how it began.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oomdp_roms.console import Console
from oomdp_roms.macros import joystick

# Each says in which frames of a tick the button is down.
_NEVER, _HELD = (False,) * 4, (True,) * 4
_BRIEF = (True, True, False, False), (False, False, True, True)
# A brief press is missed if it shows this many ticks later than a held one, or not at all.
_LATE_TICKS = 2


class FireTest(NamedTuple):
    """The verdict, and the `frames` that were played to reach it."""

    misses_brief_presses: bool
    frames: int


def try_fire(console: Console, sticks: Sequence[frozenset[str]]) -> FireTest:
    """Play the same start in up to four ways, with the stick at one of `sticks` in each tick.

    Each way of pressing is played until its screen differs from that with no press.
    """
    unpressed = list(_screens(console, sticks, _NEVER))
    ticks_held = _ticks_until_different(_screens(console, sticks, _HELD), unpressed)
    ticks, limit, is_missed = len(unpressed) + ticks_held, ticks_held + _LATE_TICKS, False
    for presses in _BRIEF:
        if limit <= len(unpressed) and not is_missed:
            ticks_brief = _ticks_until_different(
                _screens(console, sticks, presses), unpressed[:limit]
            )
            ticks += ticks_brief
            is_missed = ticks_brief == limit
    return FireTest(is_missed, ticks * len(_HELD))


def _screens(
    console: Console, sticks: Sequence[frozenset[str]], presses: tuple[bool, ...]
) -> Iterator[int]:
    """Start the game afresh, and yield a checksum of the screen after each tick until it ends."""
    console.reset(0)
    for stick in sticks:
        for is_down in presses:
            buttons = stick | {"fire"} if is_down else stick
            _, ended, truncated = console.step(joystick("+".join(buttons) or "nothing"))
            if ended or truncated:
                break
        yield zlib.crc32(console.screen().tobytes())
        if ended or truncated:
            return


def _ticks_until_different(screens: Iterator[int], expected: list[int]) -> int:
    """How many of `screens` are taken until one differs, or else until `expected` runs out."""
    ticks = 0
    for wanted, screen in zip(expected, screens):
        ticks += 1
        if screen != wanted:
            break
    return ticks

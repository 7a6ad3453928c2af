"""Finding out whether the player is under gravity, and so needs the platformer engine."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

# A rise is followed for this many ticks, after two ticks at rest.
WINDOW_TICKS = 12 + 2
_LEAST_RISE_PIXELS = 3
_LEAST_FLIGHT_TICKS = 4
_KEPT_RISES = 40
# Rises are jumps if this many are alike, which are this share of all, and so many ended unprompted.
_LEAST_ALIKE = 4
_LEAST_SHARE = 0.4
_LEAST_UNPROMPTED = 2


class FeetSample(NamedTuple):
    """The `row` of the player's feet after a tick of an `action`, which may press no direction."""

    row: float
    action: int
    no_direction: bool


class Rise(NamedTuple):
    """The player went up by `height` pixels, and began to come down after `ticks`, or 0 for never.

    It did so `unprompted` if that was under the action that began the rise, or under no direction.
    """

    height: float
    ticks: int
    unprompted: bool


class JumpEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """The latest rises from rest. `level` is the row that the player was first seen on."""

    rises: list[Rise] = msgspec.field(default_factory=list, name="seen")
    level: int | None = None

    def add(self, recent: Sequence[FeetSample]) -> None:
        """Note a rise, if the last `WINDOW_TICKS` of `recent` begin with one."""
        if len(recent) < WINDOW_TICKS:
            return
        rows, actions, no_direction = zip(*recent[-WINDOW_TICKS:])
        if abs(rows[0] - rows[1]) > 1 or rows[2] > rows[1] - _LEAST_RISE_PIXELS:
            return
        descents = (i for i in range(3, len(rows)) if rows[i] >= min(rows[:i]) + _LEAST_RISE_PIXELS)
        down = next(descents, 0)
        rise = Rise(
            height=float(rows[1] - min(rows[: down or None])),
            ticks=max(down - 1, 0),
            unprompted=all(no_direction[i] or actions[i] == actions[2] for i in (down - 1, down)),
        )
        self.rises = [*self.rises[1 - _KEPT_RISES :], rise]

    def are_jumps(self) -> bool:
        """Whether the player has often come down by itself, after the same height and time."""
        if not self.rises or self.rises[-1].ticks < _LEAST_FLIGHT_TICKS:
            return False
        height, ticks, _ = self.rises[-1]
        alike = [r for r in self.rises if abs(r.height - height) <= 2 and abs(r.ticks - ticks) <= 1]
        often = len(alike) >= max(_LEAST_ALIKE, _LEAST_SHARE * len(self.rises))
        return often and sum(rise.unprompted for rise in alike) >= _LEAST_UNPROMPTED

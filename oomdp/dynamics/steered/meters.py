"""Learning how a bar on the screen changes with time and with shots, and where it refills."""

from typing import NamedTuple

import msgspec
import numpy as np

from oomdp.dynamics.rulebook import MeterLaw
from oomdp.dynamics.screen import SIDES

# A meter changes slowly, so it is read once in so many ticks.
SPAN_TICKS = 8
_KEPT_SPANS = 400


class MeterSpan(NamedTuple):
    """In `SPAN_TICKS`, so many `shots` were fired, and the meter had this `change` in pixels.

    `sides` has a bit for each end of its range that the player was then at.
    """

    shots: int
    change: int
    sides: int


class MeterEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """The latest spans of one meter."""

    spans: list[MeterSpan] = []

    def add(self, span: MeterSpan) -> None:
        self.spans = [*self.spans[-_KEPT_SPANS:], span]

    def law(self, meter: str) -> MeterLaw:
        """A ridge regression of the usual changes. Any other that goes against them is a refill."""
        shots, changes, sides = np.array(self.spans).T
        usual = np.abs(changes - np.median(changes)) <= 2 + 3 * np.median(np.abs(changes))
        design = np.column_stack([np.full(len(shots), SPAN_TICKS), shots])[usual]
        rates = np.linalg.solve(design.T @ design + np.eye(2), design.T @ changes[usual])
        per_tick, per_shot = rates.round(2).tolist()
        at_refills = sides[~usual & (changes * per_tick < 0)]
        # It refills on a side where the player was for most refills, and is not most of the time.
        refill_sides = (
            name
            for side, name in enumerate(SIDES)
            if 2 * (at_refills >> side & 1).sum() > len(at_refills) > 2
            and 2 * (sides >> side & 1).sum() <= len(sides)
        )
        return MeterLaw(
            meter=meter,
            refills=next(refill_sides, None),
            per_tick=per_tick,
            per_shot=per_shot,
            count=int(usual.sum()),
        )

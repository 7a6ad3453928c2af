"""Penalties on repeated choices. Where the model is a little wrong, plans can go round for ever."""

from collections import defaultdict

import numpy as np

from oomdp.core.jit import Array
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.simulator.body import position
from oomdp_agents.platformer.task import PENALTY

_REPEAT_STRIKES = 0.25  # A choice that goes wrong is one strike, and simply making it is this much.


class RepeatPenalties:
    """Counts strikes against each action at each place. One with n > 1 costs 2 * n * n ticks."""

    def __init__(self) -> None:
        self._strikes: dict[tuple[float, float, int], float] = defaultdict(float)
        self._last_choice: tuple[float, float, int] | None = None

    def note_choice(self, belief: PlatformerBelief, action: int, idle: bool) -> None:
        """Count a choice that the player is free to make. Waiting is no repetition."""
        self._last_choice = *position(belief.body), action
        if not idle:
            self._strikes[self._last_choice] += _REPEAT_STRIKES

    def note_outcome(self, belief: PlatformerBelief) -> None:
        """Count a strike against the last choice, if the player has left its predicted course."""
        went_wrong = (belief.surprised or belief.slipped) and not belief.control_unconfirmed
        if self._last_choice and went_wrong:
            self._strikes[self._last_choice] += 1
            self._last_choice = None

    def forgive(self) -> None:
        """Clear all the strikes."""
        self._strikes.clear()

    def table(self) -> Array:
        """Return the `PENALTY` of each choice that has one."""
        rows = [(*choice, 2 * n * n) for choice, n in self._strikes.items() if n > 1]
        return np.array(rows, PENALTY)

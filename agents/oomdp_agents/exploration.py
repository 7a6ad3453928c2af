"""Random play for a model that knows too little to plan in."""

from collections.abc import Sequence
from random import Random

# Holding an action shows what it does once the player's inertia has passed.
_HOLD_CHANCE = 0.6


def babble(last_action: int, untried: Sequence[int], action_count: int, rng: Random) -> int:
    """Often the `last_action` again, unless that is -1. Half of the new ones are `untried`."""
    if last_action >= 0 and rng.random() < _HOLD_CHANCE:
        return last_action
    if untried and rng.random() < 0.5:
        return rng.choice(untried)
    return rng.choice(range(action_count))

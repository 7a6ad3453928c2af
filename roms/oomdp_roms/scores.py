"""The true reward on the frame at which a game's score counter wraps round to zero.

ALE's reward is the change in the score that the game displays. The display has a fixed number of
decimal digits, so 50 points at 999,950 are reported as -999,950.
"""

# Below this, a counter that wraps cannot be told from a penalty.
_SMALLEST_COUNTER = 10_000
# The most that one frame is taken to gain, as a share of the counter's range.
_LARGEST_GAIN_SHARE = 0.25


def unwrapped_reward(reward: float) -> float:
    """Add the counter's range to a loss of nearly a power of ten. Other rewards are unchanged."""
    if reward >= 0:
        return reward
    counter_range = _SMALLEST_COUNTER
    while counter_range < -reward:
        counter_range *= 10
    gain = reward + counter_range
    return gain if 0 < gain <= _LARGEST_GAIN_SHARE * counter_range else reward

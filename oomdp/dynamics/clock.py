"""Learning whether the game pays or charges for time itself, as a race against the clock does."""

from statistics import fmean, median

import msgspec

from oomdp.dynamics.rulebook import TickReward

_KEPT_REWARDS = 64


class TimeRewards(msgspec.Struct, forbid_unknown_fields=True):
    """Of all the `ticks` observed, `paid` had a reward. `rewards` are the latest of those."""

    ticks: int = 0
    paid: int = 0
    rewards: list[float] = []

    def observe(self, reward: float) -> float:
        """Count one tick, and return the part of its reward that time does not account for."""
        self.ticks += 1
        if reward:
            self.paid += 1
            self.rewards = [*self.rewards[1 - _KEPT_REWARDS :], reward]
        law = self.law()
        if law is None or not reward:
            return reward
        return 0.0 if _is_about(reward, law.reward) else reward - law.reward

    def law(self) -> TickReward | None:
        """None unless most ticks have had a reward, of about one size."""
        if 2 * self.paid <= self.ticks:
            return None
        middle = median(self.rewards)
        usual = [reward for reward in self.rewards if _is_about(reward, middle)]
        if 2 * len(usual) <= len(self.rewards):
            return None
        return TickReward(reward=round(fmean(usual), 2), count=self.paid)


def _is_about(reward: float, rate: float) -> bool:
    """A steady rate is paid in whole points, so a tick's reward may be a point off."""
    return abs(reward - rate) <= 1

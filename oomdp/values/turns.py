"""Whether the search or the advantages play better, found by giving each turns in training."""

from math import copysign, exp, sqrt

import msgspec

# The search has the first ticks, in which the laws are learned.
_OPENING_TICKS, _TURN_TICKS, _LEAST_TURN_TICKS = 1200, 500, 100
_MEMORY_TICKS, _LONGEST_LIFE_TICKS = 6000, 4000
_LEAST_SHARE, _MOST_SHARE = 0.08, 0.88
# Advantages learn slowly, and from their own play most, so they are favoured until then.
_FAVOURED_TICKS = 16_000


class Record(msgspec.Struct, forbid_unknown_fields=True):
    """Fading sums over one way of playing. A reward counts as the square root of its size."""

    ticks: float = 0.0
    rewards: float = 0.0
    deaths: float = 0.0

    def rate(self, mortal: bool) -> float:
        """The rewards of a life. If the player is `mortal`, luck must not pass for safety."""
        return self.rewards / (self.deaths + mortal + max(self.ticks, 1) / _LONGEST_LIFE_TICKS)


class Turns(msgspec.Struct, forbid_unknown_fields=True):
    """`records` are the search's and then the advantages'. It is the latter's turn if `greedy`.

    They are `owed` so many ticks, and this turn has `lasted` so many.
    """

    records: tuple[Record, Record] = msgspec.field(default_factory=lambda: (Record(), Record()))
    greedy: bool = False
    ticks: int = 0
    lasted: int = 0
    owed: float = 0.0

    def add(self, reward: float, died: bool, ready: bool) -> None:
        """Count a tick. A turn ends with a life if it can, and once the advantages are `ready`."""
        record = self.records[self.greedy]
        record.ticks, record.deaths = record.ticks + 1, record.deaths + died
        record.rewards += copysign(sqrt(abs(reward)), reward)
        self.ticks, self.lasted = self.ticks + 1, self.lasted + 1
        over = self.lasted >= (_LEAST_TURN_TICKS if died else _TURN_TICKS)
        if over and ready and self.ticks >= _OPENING_TICKS:
            self.owed += min(self.lasted, _TURN_TICKS) * (self.share - self.greedy)
            fade = exp(-self.lasted / _MEMORY_TICKS)
            for each in self.records:
                each.ticks, each.rewards = fade * each.ticks, fade * each.rewards
                each.deaths *= fade
            self.greedy, self.lasted = self.owed > 0, 0

    @property
    def ratio(self) -> float:
        """How well the advantages have played beside the search; 1 if they cannot be told apart."""
        mortal = any(record.deaths for record in self.records)
        searched, greedy = (record.rate(mortal) for record in self.records)
        worst = 1.2 * min(searched, greedy, 0)
        return 1 if searched == greedy else (greedy - worst) / max(searched - worst, 1e-9)

    @property
    def won(self) -> bool:
        """Whether the advantages have played better, in turns enough to tell.

        While they are favoured the search is short of practice, so they need that much of a lead.
        """
        return self.records[1].ticks > _TURN_TICKS and self.ratio > 1 + self._favour

    @property
    def share(self) -> float:
        """Of the ticks, that the advantages should have now."""
        ratio = self.ratio if self.records[1].ticks else 1
        return min(max((0.5 + self._favour) * ratio, _LEAST_SHARE), _MOST_SHARE)

    @property
    def _favour(self) -> float:
        """From 1 at first to 0."""
        return max(1 - self.ticks / _FAVOURED_TICKS, 0)

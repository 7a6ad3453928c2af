"""Whether the search or the value policy plays better, found by alternating them in training."""

from math import copysign, exp, sqrt

import msgspec

from oomdp.config.values import SelectorConfig

# A turn may end with a life once it has lasted this long.
_LEAST_TURN_TICKS = 100
# A controller's record fades by a factor of e in this time.
_MEMORY_TICKS = 6000
# Where no life is ever lost, this long counts as one.
_LONGEST_LIFE_TICKS = 4000
# The bounds of the value policy's share of the ticks, so that neither controller is starved.
_LEAST_SHARE = 0.08
_MOST_SHARE = 0.88
# Negative returns are compared from this many times the worse of them.
_BASELINE_FACTOR = 1.2


class TrackRecord(msgspec.Struct, forbid_unknown_fields=True):
    """Fading sums over one controller's turns. A reward counts as the square root of its size."""

    ticks: float = 0.0
    rewards: float = 0.0
    deaths: float = 0.0

    def return_per_life(self, imagined_deaths: int) -> float:
        lives = self.deaths + imagined_deaths + max(self.ticks, 1) / _LONGEST_LIFE_TICKS
        return self.rewards / lives

    def fade(self, factor: float) -> None:
        self.ticks *= factor
        self.rewards *= factor
        self.deaths *= factor


class Selector(msgspec.Struct, forbid_unknown_fields=True):
    """Gives each controller turns, in proportion to how well it has played.

    Attributes:
        records: The search's, and then the value policy's.
        values_turn: Whether the value policy is playing now.
        ticks: All that have been counted. `turn_ticks` are those of this turn.
        owed_ticks: How far the value policy is behind its share.
    """

    records: tuple[TrackRecord, TrackRecord] = msgspec.field(
        default_factory=lambda: (TrackRecord(), TrackRecord())
    )
    values_turn: bool = msgspec.field(default=False, name="greedy")
    ticks: int = 0
    turn_ticks: int = msgspec.field(default=0, name="lasted")
    owed_ticks: float = msgspec.field(default=0.0, name="owed")

    def add_tick(
        self, reward: float, died: bool, values_ready: bool, config: SelectorConfig
    ) -> None:
        """Count one tick of training, which may end the turn. A turn ends with a life if it can."""
        search, values = self.records
        record = values if self.values_turn else search
        record.ticks += 1
        record.rewards += copysign(sqrt(abs(reward)), reward)
        if died:
            record.deaths += 1
        self.ticks += 1
        self.turn_ticks += 1
        is_over = self.turn_ticks >= (_LEAST_TURN_TICKS if died else config.turn_ticks)
        if is_over and values_ready and self.ticks >= config.opening_ticks:
            self._end_turn(config)

    def values_win(self, config: SelectorConfig) -> bool:
        """Whether the value policy has played better, in enough turns to tell.

        While it is favoured the search is short of practice, so it needs that much of a lead.
        """
        _, values = self.records
        return values.ticks > config.turn_ticks and self._ratio() > 1 + self._favour(config)

    def values_share(self, config: SelectorConfig) -> float:
        """The share of the ticks that the value policy should have now."""
        _, values = self.records
        ratio = self._ratio() if values.ticks else 1
        return min(max((0.5 + self._favour(config)) * ratio, _LEAST_SHARE), _MOST_SHARE)

    def _end_turn(self, config: SelectorConfig) -> None:
        share_had = 1 if self.values_turn else 0
        ticks = min(self.turn_ticks, config.turn_ticks)
        self.owed_ticks += ticks * (self.values_share(config) - share_had)
        for record in self.records:
            record.fade(exp(-self.turn_ticks / _MEMORY_TICKS))
        self.values_turn, self.turn_ticks = self.owed_ticks > 0, 0

    def _ratio(self) -> float:
        """How well the value policy has played, as a multiple of how well the search has."""
        # Where the player can die, luck must not pass for safety.
        imagined_deaths = 1 if any(record.deaths for record in self.records) else 0
        search, values = (record.return_per_life(imagined_deaths) for record in self.records)
        if search == values:
            return 1
        baseline = _BASELINE_FACTOR * min(search, values, 0)
        return (values - baseline) / max(search - baseline, 1e-9)

    def _favour(self, config: SelectorConfig) -> float:
        """From 1 at first down to 0. The values learn slowly, and most from their own play."""
        return max(1 - self.ticks / config.favour_ticks, 0)

"""Whether the search or the value policy plays better, found by trials of both in training."""

from math import exp

import msgspec

from oomdp.config.values import SelectorConfig

# A trial's weight fades by a factor of e while its controller plays this long in later trials.
_MEMORY_TICKS = 6000
# Between two of its trials, each controller explores for at least this many turns.
_SEARCH_EXPLORES, _VALUES_EXPLORE = 1, 2


class TrackRecord(msgspec.Struct, forbid_unknown_fields=True):
    """One controller's `ticks` of play, and fading sums over its trials.

    `exploring_turns` are those since its last trial.
    """

    ticks: int = 0
    exploring_turns: int = 0
    trials: float = 0.0
    points: float = 0.0

    @property
    def mean_score(self) -> float:
        return self.points / self.trials

    def add_trial(self, points: float, ticks: int) -> None:
        fading = exp(-ticks / _MEMORY_TICKS)
        self.trials = fading * self.trials + 1
        self.points = fading * self.points + points


class Selector(msgspec.Struct, forbid_unknown_fields=True):
    """Gives the controllers turns, and compares them as an evaluation would.

    A turn lasts until the episode ends, or for `turn_ticks`. It is a *trial* if it starts an
    episode and is played with no exploration, which may cost points or gain them. So both
    controllers are judged from the same start, for the same time, by the game's own score.

    Attributes:
        values_lead: Whether the value policy has done better in its recent trials.
        values_turn: Whether the value policy is playing now.
        is_trial: Whether this turn is a trial. It has lasted `ticks`, and gained `points`.
        longest_trial: In ticks. A time limit that cuts a trial shorter makes it void.
        owed_ticks: How far the search is behind its share of the play.
    """

    search: TrackRecord = msgspec.field(default_factory=TrackRecord)
    values: TrackRecord = msgspec.field(default_factory=TrackRecord)
    values_lead: bool = False
    values_turn: bool = False
    is_trial: bool = False
    ticks: int = 0
    points: float = 0.0
    longest_trial: int = 0
    owed_ticks: float = 0.0

    def add(self, ticks: int, points: float, config: SelectorConfig) -> None:
        """Count some play, which may end the turn."""
        self.ticks += ticks
        self.points += points
        if self.ticks >= config.turn_ticks:
            self._end_turn(config, is_void=False, starts_episode=False)

    def end_episode(self, was_cut: bool, config: SelectorConfig) -> None:
        """End the turn. An episode `was_cut` if a limit ended it, and the game did not."""
        is_void = not self.ticks or (was_cut and self.ticks < self.longest_trial)
        self._end_turn(config, is_void, starts_episode=True)

    def _end_turn(self, config: SelectorConfig, is_void: bool, starts_episode: bool) -> None:
        search, values = self.search, self.values
        record = values if self.values_turn else search
        if search.ticks >= config.opening_ticks:
            # The model soon has all the data that it can use, and the values never do.
            needs_practice = search.ticks < config.practice_ticks and not self.values_lead
            share = 0.5 if needs_practice else config.search_share
            self.owed_ticks += self.ticks * (share if self.values_turn else share - 1)
        record.ticks += self.ticks
        if self.ticks:
            record.exploring_turns = 0 if self.is_trial else record.exploring_turns + 1
        if self.is_trial and not is_void:
            record.add_trial(self.points, self.ticks)
            self.longest_trial = max(self.longest_trial, self.ticks)
            if search.trials and values.trials:
                self.values_lead = values.mean_score > search.mean_score
        self.values_turn = search.ticks >= config.opening_ticks and self.owed_ticks <= 0
        if self.values_turn:
            is_due = values.exploring_turns >= (_VALUES_EXPLORE if values.trials else 1)
        else:
            is_ready = search.ticks >= config.opening_ticks / 2
            is_due = is_ready and search.exploring_turns >= _SEARCH_EXPLORES
        self.is_trial = starts_episode and is_due
        self.ticks, self.points = 0, 0.0

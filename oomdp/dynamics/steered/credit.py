"""Credit assignment: which earlier occurrence a reward or a death is owed to.

A game shows an effect some ticks after its cause. Each candidate is scored by how regularly its
kind has been followed by that effect at that delay. The answer is revised as samples come, and
may be that nothing explains the effect.
"""

from collections import Counter
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

import msgspec

from oomdp.config.model import SteeredConfig
from oomdp.dynamics.rulebook.common import CONTACTS, Trigger
from oomdp.dynamics.screen import Edge
from oomdp.dynamics.steered.terms import FIRST_RELATION_TERM, OVERLAPPING
from oomdp.dynamics.steered.walls import Unexplained

# An effect may show this many ticks before its cause does.
EARLY_TICKS = 3
_KEPT_OCCURRENCES = 240
# The credit for this many of the latest rewards, and as many deaths, may still be revised.
_OPEN_EFFECTS = 60
# Of a death's candidates that score this share of the best, the first touch is taken, since the
# rest belong to the aftermath.
_NEARLY_BEST = 0.6
# A death's candidate counts for this share if the player went on answering the joystick after it.
_SURVIVED_SHARE = 0.3
# After a contact, and after any other cause, the player must have answered for longer than this.
_SURVIVED_CONTACT_TICKS = 4
_SURVIVED_OTHER_TICKS = 12
# A contact that began at most this long before the player last answered may have stopped it.
_STOPPING_TICKS = 8
# The weight of a death's own sample when no other death has had such a delay. It is at most 1.
_FIRST_SAMPLE_WEIGHT = 0.2
# Each tick of delay multiplies a reward's score by this, less the chance of a reward in a tick.
_DELAY_DISCOUNT = 0.98
# Two delays are the same within 2 ticks, and one more for each so many ticks of their length.
_TICKS_A_SLACK = 12
# A gain of this many times the usual one is a kind of its own, with other causes.
_LARGE_GAIN = 4

DEATH, GAIN, LOSS, LARGE_GAIN = KINDS = range(4)
NO_CAUSE = -1


class Cause(NamedTuple):
    """A rule's trigger and its class or meter. `detail` is a side's number, or a meter's level."""

    on: Trigger
    of: str
    detail: int = 0


class Occurrence(msgspec.Struct, array_like=True):
    """One contact, exit or crossing of a meter's level, and what came of it.

    Attributes:
        tick: Counted over all of training.
        bits: A bit for each of the terms of `terms.py` that held.
        followed: The kind and delay of every effect in its window, whatever the cause.
        died: Whether it has the credit for a death. `reward` is what it has the credit for, and
            `delay` how late that showed.
        vanished: Whether the object vanished; likewise whether the shot `stopped`, and whether the
            object `rebounded`.
        stunned: The ticks of motion that the player lost.
        later: The reward between a rebound and the next one.
        while_dying: Whether it came after the cause of a death, and so shows nothing.
        complete: Whether its window has passed.
    """

    tick: int
    bits: int
    followed: list[tuple[int, int]] = []
    died: bool = False
    reward: float = 0.0
    delay: int = 0
    vanished: bool = False
    stopped: bool = False
    rebounded: bool = False
    stunned: float = 0.0
    later: float = 0.0
    while_dying: bool = False
    complete: bool = False


class RewardOrDeath(msgspec.Struct, array_like=True):
    """An effect that is to be explained. It is a death if `reward` is 0.

    Attributes:
        last_answer: The last tick at which the player moved about as predicted.
        edges: Those of its cell that the player was heading for.
        candidates: The cause and tick of each occurrence in its window.
        credited: The index of the likeliest of those, or `NO_CAUSE`.
        large: Whether it is a far larger gain than usual.
    """

    tick: int
    reward: float
    last_answer: int
    edges: list[Edge]
    candidates: list[tuple[Cause, int]]
    credited: int = NO_CAUSE
    large: bool = False

    @property
    def kind(self) -> int:
        if self.reward > 0:
            return LARGE_GAIN if self.large else GAIN
        return LOSS if self.reward else DEATH


_ByCauseAndTick = dict[tuple[Cause, int], Occurrence]


class CreditEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """The evidence buffer of credit assignment.

    Attributes:
        occurrences: The latest of each cause.
        open: The latest effects, whose credit may still be revised.
        totals: The number of effects of each kind.
        unexplained: By edge, the sums of the older effects that had no cause.
        closed_deaths: The number of deaths among those.
    """

    occurrences: list[tuple[Cause, list[Occurrence]]] = []
    open: list[RewardOrDeath] = []
    totals: list[int] = msgspec.field(default_factory=lambda: [0] * len(KINDS))
    unexplained: list[tuple[Edge, Unexplained]] = []
    closed_deaths: int = msgspec.field(default=0, name="lost")

    @property
    def unexplained_deaths(self) -> int:
        return self.closed_deaths + sum(e.kind == DEATH for e in self._open_without_cause())

    def add_occurrence(self, cause: Cause, occurrence: Occurrence) -> None:
        kept = next((own for known, own in self.occurrences if known == cause), None)
        if kept is None:
            kept = []
            self.occurrences.append((cause, kept))
        kept.append(occurrence)
        if len(kept) > _KEPT_OCCURRENCES:
            # Deaths grow rare as play improves, so harmless occurrences are dropped first.
            oldest = kept[: _KEPT_OCCURRENCES // 4]
            kept.remove(next((each for each in oldest if not each.died), oldest[0]))

    def add_effect(
        self, effect: RewardOrDeath, recent: Iterable[tuple[Cause, Occurrence]], max_delay: int
    ) -> None:
        """Open an effect, with those of the `recent` occurrences that are in its window."""
        gains = [each.reward for each in self.open if each.reward > 0]
        effect.large = bool(gains) and effect.reward >= _LARGE_GAIN * median(gains)
        self.totals[effect.kind] += 1
        for cause, occurrence in recent:
            delay = effect.tick - occurrence.tick
            if -EARLY_TICKS <= delay <= max_delay:
                occurrence.followed.append((effect.kind, delay))
                effect.candidates.append((cause, occurrence.tick))
        self.open.append(effect)

    def reassign(self, ticks: int, player: str, config: SteeredConfig, relations: int = 0) -> None:
        """Find each open effect's cause afresh, and close the oldest.

        `ticks` have been played, in a domain that has so many `relations` of its own.
        """
        occurrences = {(cause, o.tick): o for cause, own in self.occurrences for o in own}
        scorer = _Scorer(self, ticks, player, config, relations)
        for effect in self.open:
            _record_credit(effect, occurrences, given=False)
        for effect in self.open:
            effect.credited = scorer.likeliest_cause(effect, occurrences)
        for effect in self.open:
            _record_credit(effect, occurrences, given=True)
        self._close_oldest()

    def without_cause(self) -> list[tuple[Edge, Unexplained]]:
        """By edge, the sums of all the effects that have no cause, open or closed."""
        return self._unexplained_with(self._open_without_cause())

    def _open_without_cause(self) -> list[RewardOrDeath]:
        return [effect for effect in self.open if effect.credited == NO_CAUSE]

    def _close_oldest(self) -> None:
        newer, kept, closed = Counter[bool](), [], []
        for effect in reversed(self.open):
            is_death = effect.kind == DEATH
            newer[is_death] += 1
            if newer[is_death] <= _OPEN_EFFECTS:
                kept.append(effect)
            elif effect.credited == NO_CAUSE:
                closed.append(effect)
        self.closed_deaths += sum(effect.kind == DEATH for effect in closed)
        self.open, self.unexplained = kept[::-1], self._unexplained_with(closed)

    def _unexplained_with(self, effects: Iterable[RewardOrDeath]) -> list[tuple[Edge, Unexplained]]:
        sums = dict(self.unexplained)
        for effect in effects:
            for edge in effect.edges:
                sums[edge] = sums.get(edge, Unexplained()).plus(effect.reward)
        return sorted(sums.items())


def _record_credit(effect: RewardOrDeath, occurrences: _ByCauseAndTick, given: bool) -> None:
    """Write an effect into the occurrence that has the credit for it, or else take it out."""
    if effect.credited == NO_CAUSE:
        return
    cause, tick = effect.candidates[effect.credited]
    if occurrence := occurrences.get((cause, tick)):
        occurrence.delay = max(effect.tick - tick, 0)
        occurrence.reward += effect.reward if given else -effect.reward
        if effect.kind == DEATH:
            occurrence.died = given
    if effect.kind == DEATH:
        for other in effect.candidates:
            if other != (cause, tick) and other[1] >= tick and other in occurrences:
                occurrences[other].while_dying = given


class _Scorer:
    """Scores a candidate by the share of its like that had this effect at about this delay."""

    def __init__(
        self,
        evidence: CreditEvidence,
        ticks: int,
        player: str,
        config: SteeredConfig,
        relations: int,
    ) -> None:
        self._player, self._least_score = player, config.min_credit
        self._relation_bits = [1 << FIRST_RELATION_TERM + i for i in range(relations)]
        self._occurrences = dict(evidence.occurrences)
        # By kind, the chance of an effect in any one tick.
        self._base_rates = [total / max(ticks, config.max_delay) for total in evidence.totals]
        self._death_delays = [
            effect.tick - effect.candidates[effect.credited][1]
            for effect in evidence.open
            if effect.kind == DEATH and effect.credited != NO_CAUSE
        ]
        self._by_kind = Counter(effect.kind for effect in evidence.open)
        self._by_place = Counter((e.kind, edge) for e in evidence.open for edge in e.edges)
        self._tallies: dict[tuple[Cause, int, int], tuple[int, Counter[tuple[int, int]]]] = {}
        self._delay_shares: dict[int, float] = {}

    def likeliest_cause(self, effect: RewardOrDeath, occurrences: _ByCauseAndTick) -> int:
        """The index of one of the effect's candidates, or `NO_CAUSE`."""
        scores = [
            self._score(effect, key[0], occurrences[key]) if key in occurrences else 0.0
            for key in effect.candidates
        ]
        top = max(scores, default=0)
        if top < self._least_score:
            return NO_CAUSE
        if effect.kind == DEATH:
            return next(
                index
                for index, (score, (cause, _)) in enumerate(zip(scores, effect.candidates))
                if score == top or (score >= _NEARLY_BEST * top and cause.on == "touch")
            )
        best = scores.index(top)
        is_late = effect.tick - effect.candidates[best][1] > EARLY_TICKS
        return NO_CAUSE if is_late and self._place_score(effect) > top else best

    def _place_score(self, effect: RewardOrDeath) -> float:
        """The share of the other effects of its kind that came at the same place."""
        same = max((self._by_place[effect.kind, edge] for edge in effect.edges), default=1)
        return (same - 1) / (self._by_kind[effect.kind] + 1)

    def _score(self, effect: RewardOrDeath, cause: Cause, occurrence: Occurrence) -> float:
        delay = effect.tick - occurrence.tick
        hits, count = self._record(effect, cause, occurrence, OVERLAPPING)
        for bit in self._relation_bits if cause.on == "touch" else ():
            # An effect that is rare among all of a class's touches may be usual under a relation.
            own_hits, own_count = self._record(effect, cause, occurrence, OVERLAPPING | bit)
            if own_hits > 1 and own_hits / (own_count + 1) > hits / (count + 1):
                hits, count = own_hits, own_count
        # Contacts are likelier causes than what goes on all the time anyway, so the others need a
        # second sample and get more imagined misses. A reward for going somewhere is a place's.
        is_contact = cause.on in CONTACTS
        if not is_contact and (hits < 2 or (cause.of == self._player and effect.reward > 0)):
            return 0.0
        tries = count + (1 if is_contact else 3)
        if effect.kind == DEATH:
            weight = min(_FIRST_SAMPLE_WEIGHT + self._share_of_deaths_at(delay), 1)
            return self._death_score(effect, cause, occurrence, (hits - 1 + weight) / tries)
        base_rate = self._base_rates[effect.kind]
        by_chance = min(base_rate * len(similar_delays(delay)), 0.5)
        # An effect that is common is unlikely to have waited long after its cause.
        promptness = (_DELAY_DISCOUNT - min(base_rate, 0.5)) ** max(delay - 2, 0)
        return (hits / tries - by_chance) * promptness

    def _death_score(
        self, death: RewardOrDeath, cause: Cause, occurrence: Occurrence, share: float
    ) -> float:
        """`share`, weighed by when the player stopped answering the joystick."""
        answered_for = death.last_answer - occurrence.tick
        limit = _SURVIVED_CONTACT_TICKS if cause.on in CONTACTS else _SURVIVED_OTHER_TICKS
        if answered_for > limit or cause.on == "shot":
            share *= _SURVIVED_SHARE
        # The player lost control while overlapping something that neither paid nor went away.
        overlapped = cause.on == "touch" and occurrence.bits & OVERLAPPING
        stopped = -2 <= answered_for <= _STOPPING_TICKS < death.tick - occurrence.tick
        stayed = not (occurrence.vanished or occurrence.rebounded or occurrence.reward)
        return max(share, self._least_score) if overlapped and stopped and stayed else share

    def _share_of_deaths_at(self, delay: int) -> float:
        """A game takes about the same time to show every death."""
        if delay not in self._delay_shares:
            delays = similar_delays(delay)
            alike = sum(other in delays for other in self._death_delays)
            self._delay_shares[delay] = (alike + 0.5) / (len(self._death_delays) + 1)
        return self._delay_shares[delay]

    def _record(
        self, effect: RewardOrDeath, cause: Cause, occurrence: Occurrence, mask: int
    ) -> tuple[int, int]:
        """How many occurrences had this effect at about this delay, and out of how many.

        Those count that agree with this one in the terms of `mask`.
        """
        key = cause, mask, occurrence.bits & mask
        if key not in self._tallies:
            own = [o for o in self._occurrences[cause] if not (o.bits ^ occurrence.bits) & mask]
            self._tallies[key] = len(own), Counter(each for o in own for each in o.followed)
        count, followed = self._tallies[key]
        delays = similar_delays(effect.tick - occurrence.tick)
        hits = sum([followed[effect.kind, each] for each in delays])
        return min(hits, count), count


def similar_delays(delay: int) -> range:
    """The delays that count as the same."""
    slack = 2 + max(delay, 0) // _TICKS_A_SLACK
    return range(delay - slack, delay + slack + 1)

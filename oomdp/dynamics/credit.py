"""Which earlier occurrence a reward or death is owed to. The answer may be revised, or be none."""

from collections import Counter
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

import msgspec

from oomdp.dynamics.belief import Edge
from oomdp.dynamics.ground import Unexplained
from oomdp.dynamics.rulebook import Trigger
from oomdp.dynamics.terms import OVERLAPPING

# An effect comes from this many ticks before its cause shows, to this many after.
EARLY_TICKS, LATE_TICKS = 3, 80
KEPT_OCCURRENCES, _OPEN_EFFECTS = 240, 60
# Less sure than this, an effect is unexplained.
_CONVINCING = 0.15
# Of causes this nearly as sure as the best, the first is taken: the rest belong to the aftermath.
_NEARLY = 0.6
# A cause counts for this much if the player went on answering the stick long after it.
_ANSWERED_WEIGHT = 0.3
# A contact that began at most this long before he last answered the stick may have stopped him.
_STOPPING_TICKS = 8
# A gain of this many times the usual one is a kind of its own, with other causes.
_LARGE_GAIN = 4
DEATH, GAIN, LOSS, LARGE_GAIN = KINDS = range(4)


class Cause(NamedTuple):
    """`detail` is the number of a side for "leaves", and a level for a meter."""

    on: Trigger
    of: str
    detail: int = 0


class Occurrence(msgspec.Struct, array_like=True):
    """One contact, exit or crossing of a level, with the terms that held and what came of it.

    `followed` has the kind and delay of every effect in its window, whatever the cause. An
    occurrence is `moot` if the player was dying already, and `ripe` once its window has passed.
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
    moot: bool = False
    ripe: bool = False


class Effect(msgspec.Struct, array_like=True):
    """A reward, or with 0 a death. `answered` is the last tick at which the stick moved the player.

    `suspects` are the cause and tick of each occurrence in its window; `blamed` is one's index.
    `edges` are those that the player was pushing along.
    """

    tick: int
    reward: float
    answered: int
    edges: list[Edge]
    suspects: list[tuple[Cause, int]]
    blamed: int = -1
    large: bool = False

    @property
    def kind(self) -> int:
        gain = LARGE_GAIN if self.large else GAIN
        return DEATH if not self.reward else gain if self.reward > 0 else LOSS


class Credit(msgspec.Struct, forbid_unknown_fields=True):
    """The latest occurrences of each cause, and the latest effects, whose blame is still open.

    `totals` counts effects by kind. `unexplained` sums, by edge, the closed effects that had no
    cause, and `lost` counts the deaths among them.
    """

    occurrences: list[tuple[Cause, list[Occurrence]]] = []
    open: list[Effect] = []
    totals: list[int] = msgspec.field(default_factory=lambda: [0] * len(KINDS))
    unexplained: list[tuple[Edge, Unexplained]] = []
    lost: int = 0

    def occur(self, cause: Cause, occurrence: Occurrence) -> None:
        kept = next((each for known, each in self.occurrences if known == cause), None)
        if kept is None:
            self.occurrences.append((cause, kept := []))
        kept.append(occurrence)
        if len(kept) > KEPT_OCCURRENCES:
            # Deaths grow rare as play improves, so harmless grazes go first.
            old = kept[: KEPT_OCCURRENCES // 4]
            kept.remove(next((o for o in old if not o.died), old[0]))

    def add(self, effect: Effect, recent: list[tuple[Cause, Occurrence]]) -> None:
        gains = [e.reward for e in self.open if e.reward > 0]
        effect.large = bool(gains) and effect.reward >= _LARGE_GAIN * median(gains)
        self.totals[effect.kind] += 1
        for cause, occurrence in recent:
            if -EARLY_TICKS <= (delay := effect.tick - occurrence.tick) <= LATE_TICKS:
                occurrence.followed.append((effect.kind, delay))
                effect.suspects.append((cause, occurrence.tick))
        self.open.append(effect)

    def review(self, ticks: int, player: str) -> None:
        """Blame each open effect afresh, and close the oldest. `ticks` have been played in all."""
        index = {(cause, o.tick): o for cause, each in self.occurrences for o in each}
        judge = _Judge(self, ticks, player)
        for effect in self.open:
            _apply(effect, index, -1)
        for effect in self.open:
            effect.blamed = judge.best(effect, index)
        for effect in self.open:
            _apply(effect, index, 1)
        newer, kept, closed = Counter[bool](), [], []
        for effect in reversed(self.open):
            newer[not effect.reward] += 1
            if newer[not effect.reward] <= _OPEN_EFFECTS:
                kept.append(effect)
            elif effect.blamed < 0:
                closed.append(effect)
                self.lost += not effect.reward
        self.open, self.unexplained = kept[::-1], self._unexplained_with(closed)

    def without_cause(self) -> list[tuple[Edge, Unexplained]]:
        return self._unexplained_with(effect for effect in self.open if effect.blamed < 0)

    def _unexplained_with(self, effects: Iterable[Effect]) -> list[tuple[Edge, Unexplained]]:
        sums = dict(self.unexplained)
        for effect in effects:
            for edge in effect.edges:
                sums[edge] = sums.get(edge, Unexplained()).plus(effect.reward)
        return sorted(sums.items())

    @property
    def unexplained_deaths(self) -> int:
        return self.lost + sum(not e.reward and e.blamed < 0 for e in self.open)


Index = dict[tuple[Cause, int], Occurrence]


def _apply(effect: Effect, index: Index, sign: int) -> None:
    """Write an effect into the occurrence that is blamed for it, or with -1 take it out."""
    if effect.blamed < 0:
        return
    key = effect.suspects[effect.blamed]
    if occurrence := index.get(key):
        occurrence.delay = max(effect.tick - key[1], 0)
        occurrence.reward += sign * effect.reward
        occurrence.died = sign > 0 if not effect.reward else occurrence.died
    for other in effect.suspects if not effect.reward else ():
        if other != key and other[1] >= key[1] and other in index:
            index[other].moot = sign > 0


class _Judge:
    """A cause is as sure as the share of its occurrences that had this effect at that delay."""

    def __init__(self, credit: Credit, ticks: int, player: str) -> None:
        self._player = player
        self._occurrences = dict(credit.occurrences)
        self._chances = [total / max(ticks, LATE_TICKS) for total in credit.totals]
        self._tallies: dict[tuple[Cause, int], tuple[int, Counter[tuple[int, int]]]] = {}
        blamed = (e for e in credit.open if e.blamed >= 0 and not e.reward)
        self._death_delays = [e.tick - e.suspects[e.blamed][1] for e in blamed]
        self._kinds = Counter(e.kind for e in credit.open)
        self._places = Counter((e.kind, edge) for e in credit.open for edge in e.edges)
        self._usual: dict[int, float] = {}

    def best(self, effect: Effect, index: Index) -> int:
        """The number of the suspect to blame, or -1."""
        scores = [
            self._score(effect, cause, index[cause, tick]) if (cause, tick) in index else 0.0
            for cause, tick in effect.suspects
        ]
        if (top := max(scores, default=0)) < _CONVINCING:
            return -1
        if effect.reward:
            best = scores.index(top)
            late = effect.tick - effect.suspects[best][1] > EARLY_TICKS
            return -1 if late and self._place_share(effect) > top else best
        early = (i for i, s in enumerate(scores) if s >= _NEARLY * top)
        return next(i for i in early if scores[i] == top or effect.suspects[i][0].on == "touch")

    def _place_share(self, effect: Effect) -> float:
        """The share of the other effects of its kind that came at the same place."""
        same = max((self._places[effect.kind, edge] for edge in effect.edges), default=1)
        return (same - 1) / (self._kinds[effect.kind] + 1)

    def _score(self, effect: Effect, cause: Cause, occurrence: Occurrence) -> float:
        delay, kind = effect.tick - occurrence.tick, effect.kind
        count, followed = self._tally(cause, occurrence.bits & OVERLAPPING)
        delays, chance = _about(delay), self._chances[kind]
        alike = min(sum([followed[kind, d] for d in delays]), count)
        # Contacts are likelier causes than what goes on all the time anyway.
        contact = cause.on in ("touch", "shot")
        doubt = 1 if contact else 3
        # A reward for going somewhere is left to the exact place.
        if not contact and (alike < 2 or (cause.of == self._player and effect.reward > 0)):
            return 0.0
        if effect.reward:
            # An effect that is common is unlikely to have waited long for its turn.
            waiting = (0.98 - min(chance, 0.5)) ** max(delay - 2, 0)
            return (alike / (count + doubt) - min(chance * len(delays), 0.5)) * waiting
        if delay not in self._usual:
            others = sum(d in delays for d in self._death_delays)
            self._usual[delay] = (others + 0.5) / (len(self._death_delays) + 1)
        score = (alike - 1 + min(0.2 + self._usual[delay], 1)) / (count + doubt)
        alive = effect.answered > occurrence.tick + (4 if contact else 12)
        # He lost control while it was on him, and it neither paid nor went away.
        stopped = -2 <= effect.answered - occurrence.tick <= _STOPPING_TICKS < delay
        idle = not (occurrence.vanished or occurrence.rebounded or occurrence.reward)
        if cause.on == "touch" and occurrence.bits & OVERLAPPING and stopped and idle:
            return max(score * (_ANSWERED_WEIGHT if alive else 1), _CONVINCING)
        return score * (_ANSWERED_WEIGHT if alive or cause.on == "shot" else 1)

    def _tally(self, cause: Cause, overlapping: int) -> tuple[int, Counter[tuple[int, int]]]:
        if (cause, overlapping) not in self._tallies:
            each = [o for o in self._occurrences[cause] if o.bits & OVERLAPPING == overlapping]
            self._tallies[cause, overlapping] = (
                len(each),
                Counter(f for o in each for f in o.followed),
            )
        return self._tallies[cause, overlapping]


def _about(delay: int) -> range:
    """The delays that count as the same. A long one is less exact."""
    slack = 2 + max(delay, 0) // 12
    return range(delay - slack, delay + slack + 1)

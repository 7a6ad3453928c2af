"""All that has been observed, in bounded form, and the rulebook that follows from it."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

import msgspec

from oomdp.core.domain import Domain
from oomdp.dynamics.body import (
    KNOWN_AFTER_TICKS,
    Sample,
    directions,
    fit_moves,
    glides,
    is_four_way,
    turns,
)
from oomdp.dynamics.clock import Clock
from oomdp.dynamics.conditions import learn_conditions
from oomdp.dynamics.credit import Cause, Credit, Occurrence
from oomdp.dynamics.ground import Ground
from oomdp.dynamics.motion import MotionEvidence
from oomdp.dynamics.platformer.jumps import Rises
from oomdp.dynamics.rulebook import CONTACTS, FORMAT, SIDES, UNTRIED, Body, Contact, Rule, Rulebook
from oomdp.dynamics.shots import Launch, MeterEvidence, Press, fit_shots
from oomdp.dynamics.solids import SolidEvidence
from oomdp.dynamics.terms import FIRST_OFFSET, OVERLAPPING, TERMS, condition_of, literals

EXIT_MARGIN_PIXELS = 3
# An effect on fewer than this share of a cause's occurrences is taken for wrong blame.
_REAL_SHARE = 0.1
_LEAST_STUN_TICKS = 2
_POOLED_OCCURRENCES = 8


class Evidence(msgspec.Struct, forbid_unknown_fields=True):
    """`lengths`, `samples` and `presses` are by action, and `launches` by side."""

    ticks: int = 0
    lengths: dict[int, int] = {}
    samples: dict[int, list[Sample]] = {}
    presses: dict[int, list[Press]] = {}
    launches: dict[int, list[Launch]] = {}
    ground: Ground = msgspec.field(default_factory=Ground)
    solids: dict[str, SolidEvidence] = {}
    solid_count: int = 0
    motions: dict[str, MotionEvidence] = {}
    meters: dict[str, MeterEvidence] = {}
    credit: Credit = msgspec.field(default_factory=Credit)
    rises: Rises = msgspec.field(default_factory=Rises)
    clock: Clock = msgspec.field(default_factory=Clock)

    def fit(self, domain: Domain, gravity: bool = False) -> Rulebook:
        """Review all blame, and learn every law and rule afresh."""
        if gravity:
            laws = (each.law(cls, False) for cls, each in sorted(self.motions.items()))
            return Rulebook(
                format=FORMAT,
                body=Body(count=self.ticks),
                motions=tuple(filter(None, laws)),
                each_tick=self.clock.law(),
            )
        self.credit.review(self.ticks, domain.player)
        names, ground = domain.actions, self.ground
        four_way, sticks = is_four_way(self.samples, domain), directions(domain)
        samples = {
            a: each for a, each in self.samples.items() if len(sticks[a]) < 2 or not four_way
        }
        moves, error = fit_moves(samples, domain, four_way)
        if gliding := glides(samples, moves, names):
            moves = turns(moves)
        known = [
            a for a in sorted(self.lengths) if len(self.samples.get(a, ())) >= KNOWN_AFTER_TICKS
        ]
        solids = tuple(filter(None, (s.law(colour) for colour, s in sorted(self.solids.items()))))
        if len(solids) > self.solid_count:  # The new colour explains what each edge had to.
            ground.forget_stops()
        self.solid_count = len(solids)
        walled = bool(solids) or ground.walled()
        body = Body(
            ticks={names[a]: self.lengths[a] for a in known},
            error=error,
            range=tuple(ground.range) or None,  # type: ignore[arg-type]
            firm=ground.firm(),
            maze=walled and not solids,
            glides=gliding,
            four_way=four_way,
            count=self.ticks,
        )
        counted = {
            cause: [o for o in each if o.died or (o.ripe and not o.moot)]
            for cause, each in sorted(self.credit.occurrences, key=lambda pair: pair[0])
        }
        rules = [
            rule for cause, each in counted.items() if each for rule in self._rules(cause, each)
        ]
        tried: dict[Contact, dict[str, int]] = {}
        for on in CONTACTS:
            by_class = {c.of: each for c, each in counted.items() if c.on == on and each}
            tried[on] = {cls: sum(map(_weight, each)) for cls, each in by_class.items()}
            # Each class has an equal say in what a new one is likely to do.
            if pool := [o for each in by_class.values() for o in each[-_POOLED_OCCURRENCES:]]:
                rules += self._rules(Cause(on, UNTRIED), pool)
        walls, ways = ground.maps()
        motions = (each.law(cls, walled) for cls, each in sorted(self.motions.items()))
        return Rulebook(
            format=FORMAT,
            body=body,
            moves=tuple(moves),
            solids=solids,
            shots=tuple(fit_shots(self.presses, self.launches, names)),
            meters=tuple(
                each.law(name) for name, each in sorted(self.meters.items()) if each.spans
            ),
            motions=tuple(filter(None, motions)),
            rules=tuple(rules),
            places=tuple(
                ground.places(self.credit.without_cause(), 3 if any(r.reward for r in rules) else 1)
            ),
            tried=tried,
            unexplained=self.credit.unexplained_deaths,
            walls=walls,
            ways=ways,
            each_tick=self.clock.law(),
        )

    def _rules(self, cause: Cause, occurrences: Sequence[Occurrence]) -> list[Rule]:
        """The decision list of one cause, without a tail of rules that do nothing."""
        bounces = (
            cause.on == "touch" and 2 * sum(o.rebounded for o in occurrences) > len(occurrences) > 2
        )
        terms = len(TERMS) if bounces else FIRST_OFFSET if cause.on in ("touch", "shot") else 0
        counts = Counter((o.bits % (1 << terms), _outcome(o, bounces)) for o in occurrences)
        rules, left = [], list(occurrences)
        for condition in learn_conditions(frozenset(counts.items()), terms):
            own = [o for o in left if condition.matches(o.bits)]
            left = [o for o in left if not condition.matches(o.bits)]
            rules += [self._rule(cause, literals(condition), own, bounces)] if own else []
        while rules and not _does_anything(rules[-1]):
            rules.pop()
        return rules

    def _rule(
        self, cause: Cause, when: tuple[str, ...], each: Sequence[Occurrence], bounces: bool
    ) -> Rule:
        def share(values: Sequence[float], least: float = _REAL_SHARE) -> float:
            real = sum(map(bool, values)) >= least * len(values)
            return round(fmean(values), 2) if real else 0

        side, at = None, float(cause.detail) if cause.on in ("rises", "falls") else None
        if cause.on == "leaves":
            side, inwards = SIDES[cause.detail], EXIT_MARGIN_PIXELS * (-1) ** cause.detail
            at = self.motions.get(cause.of, self.ground).range[cause.detail] - inwards
        least = _REAL_SHARE if cause.on in ("touch", "shot") else 3 * _REAL_SHARE
        kills, reward = share([o.died for o in each], least), share([o.reward for o in each], least)
        stuns = fmean([o.stunned for o in each if not o.died] or [0]) if kills < 0.5 else 0
        delays = [o.delay for o in each if o.died or o.reward] if kills or reward else []
        return Rule(
            on=cause.on,
            of=cause.of,
            side=side,
            at=at,
            when=when,
            kills=kills,
            reward=reward * (not bounces),
            vanishes=share([o.vanished for o in each], 0.5) if kills < 0.5 else 0,
            stops=share([o.stopped for o in each], 0.3),
            rebounds=share([o.rebounded for o in each]) if bounces else 0,
            stuns=round(stuns, 1) if stuns >= _LEAST_STUN_TICKS and not bounces else 0,
            later=share([o.later for o in each], 0) if bounces else 0,
            delay=round(median(delays or [0])),
            count=len(each),
        )


def rule_of(book: Rulebook, cause: Cause, bits: int) -> Rule | None:
    """The rule that holds for a cause with these terms."""
    for rule in (rule for rule in book.rules if (rule.on, rule.of) == cause[:2] and not rule.depth):
        detail = SIDES.index(rule.side) if rule.side else rule.at or 0
        if detail == cause.detail and condition_of(rule.when).matches(bits):
            return rule
    return None


def _weight(occurrence: Occurrence) -> int:
    """A graze that does nothing leaves a class as good as untried, and a death settles it."""
    return 2 if occurrence.died else int(bool(occurrence.bits & OVERLAPPING or occurrence.reward))


def _outcome(o: Occurrence, bounces: bool) -> tuple[int, ...]:
    reward = o.later if bounces else o.reward
    stunned = o.stunned >= 2 * _LEAST_STUN_TICKS and not (o.died or bounces)
    return o.died, (reward > 0) - (reward < 0), o.rebounded and bounces, stunned


def _does_anything(r: Rule) -> bool:
    return any((r.kills, r.reward, r.stops, r.rebounds, r.stuns))

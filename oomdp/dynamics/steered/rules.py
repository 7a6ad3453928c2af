"""The rules of one cause: a decision list, fitted to its occurrences."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from oomdp.core.domain import Domain
from oomdp.core.relations import BoxRelation
from oomdp.dynamics.conditions import learn_conditions
from oomdp.dynamics.relations import nameable
from oomdp.dynamics.rulebook import Rule, Rulebook
from oomdp.dynamics.rulebook.common import CONTACTS
from oomdp.dynamics.screen import SIDES
from oomdp.dynamics.steered.credit import Cause, Occurrence
from oomdp.dynamics.steered.terms import FIRST_OFFSET_TERM, TERMS, condition_of, literals

# An effect on fewer than this share of a contact's occurrences is taken for wrong credit.
# Any other cause needs three times as many.
_LEAST_SHARE = 0.1
_LEAST_STOPPING_SHARE = 0.3
_LEAST_STUN_TICKS = 2


def fit_rules(
    cause: Cause,
    at: float | None,
    occurrences: Sequence[Occurrence],
    conditions: bool,
    relations: Sequence[BoxRelation] = (),
) -> list[Rule]:
    """The rules, without a tail of those that do nothing. `at` is the trigger's line or level."""
    rebounds = 2 * sum(each.rebounded for each in occurrences) > len(occurrences) > 2
    rebounds = rebounds and cause.on == "touch"
    terms = 0
    if conditions and cause.on in CONTACTS:
        # Where it is met matters only to what rebounds.
        terms = len(TERMS) if rebounds else FIRST_OFFSET_TERM
    mask = (1 << terms) - 1
    if terms and relations and cause.on == "touch":
        terms = len(TERMS) + len(relations)
        mask |= (1 << terms) - (1 << len(TERMS))
    counts = Counter((each.bits & mask, _outcome(each, rebounds)) for each in occurrences)
    rules, left = [], list(occurrences)
    for condition in learn_conditions(frozenset(counts.items()), terms):
        own = [each for each in left if condition.matches(each.bits & mask)]
        left = [each for each in left if not condition.matches(each.bits & mask)]
        if own:
            rules.append(_rule(cause, at, literals(condition, relations), own, rebounds))
    while rules and not _does_anything(rules[-1]):
        rules.pop()
    return rules


def rule_of(book: Rulebook, domain: Domain, cause: Cause, bits: int) -> Rule | None:
    """The rule that applies to a cause with these terms."""
    for rule in book.rules:
        detail = SIDES.index(rule.side) if rule.side else rule.at or 0
        is_own = (rule.on, rule.of, detail) == cause and not rule.depth
        if is_own and condition_of(rule.when, nameable(domain)).matches(bits):
            return rule
    return None


def _outcome(occurrence: Occurrence, rebounds: bool) -> tuple[int, ...]:
    """What must be alike in occurrences that share a rule."""
    if rebounds:
        return occurrence.died, _sign(occurrence.later), occurrence.rebounded, False
    stunned = occurrence.stunned >= 2 * _LEAST_STUN_TICKS and not occurrence.died
    return occurrence.died, _sign(occurrence.reward), False, stunned


def _sign(number: float) -> int:
    return int(number > 0) - int(number < 0)


def _rule(
    cause: Cause, at: float | None, when: tuple[str, ...], own: Sequence[Occurrence], rebounds: bool
) -> Rule:
    least = _LEAST_SHARE if cause.on in CONTACTS else 3 * _LEAST_SHARE
    kills = _mean([each.died for each in own], least)
    reward = _mean([each.reward for each in own], least)
    is_survived = kills < 0.5
    stuns = fmean([each.stunned for each in own if not each.died] or [0]) if is_survived else 0
    delays = [each.delay for each in own if each.died or each.reward] if kills or reward else []
    return Rule(
        on=cause.on,
        of=cause.of,
        side=SIDES[cause.detail] if cause.on == "leaves" else None,
        at=at,
        when=when,
        kills=kills,
        # A rebound's rewards are all counted in `later`.
        reward=0.0 if rebounds else reward,
        later=_mean([each.later for each in own], 0) if rebounds else 0,
        rebounds=_mean([each.rebounded for each in own], _LEAST_SHARE) if rebounds else 0,
        vanishes=_mean([each.vanished for each in own], 0.5) if is_survived else 0,
        stops=_mean([each.stopped for each in own], _LEAST_STOPPING_SHARE),
        stuns=round(stuns, 1) if stuns >= _LEAST_STUN_TICKS and not rebounds else 0,
        delay=round(median(delays or [0])),
        count=len(own),
    )


def _mean(values: Sequence[float], least_share: float) -> float:
    """The mean, or 0 if less than this share of the values are nonzero."""
    if sum(map(bool, values)) < least_share * len(values):
        return 0
    return round(fmean(values), 2)


def _does_anything(rule: Rule) -> bool:
    return any((rule.kills, rule.reward, rule.stops, rule.rebounds, rule.stuns))

"""The conditions of rules: KOOL's meteorologists choose the terms, and DOORmax's ⊕ joins cases."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import lru_cache

from oomdp.core.conditions import Condition, cover
from oomdp.kool.meteorologists import ScoredMeteorologists

Counts = frozenset[tuple[tuple[int, Hashable], int]]
"""How often each vector of terms, as bits, has had each outcome."""
_MOST_TERMS = 3


@lru_cache(1024)
def relevant_terms(counts: Counts, terms: int) -> int:
    """A mask of the few terms, out of the first `terms`, on which the outcomes' chances depend."""
    learner = ScoredMeteorologists[Hashable](terms, _MOST_TERMS, thorough=False)
    for (bits, outcome), times in sorted(counts):
        learner.learn(bits, outcome, times)
    return learner.best


def learn_conditions(counts: Counts, terms: int) -> list[Condition]:
    """A decision list: the vectors that first match the same condition have like outcomes.

    The commonest case comes last, with a condition that always holds.
    """
    varies = len({outcome for (_, outcome), _ in counts}) > 1
    mask = relevant_terms(counts, terms) if varies else 0
    # A case is one setting of the relevant terms.
    cases: dict[int, Counter[Hashable]] = defaultdict(Counter)
    for (bits, outcome), times in sorted(counts):
        cases[bits & mask][outcome] += times
    # Cases that always have the same one outcome are generalised together.
    groups: dict[object, list[int]] = defaultdict(list)
    for bits, outcomes in cases.items():
        groups[tuple(outcomes) if len(outcomes) == 1 else bits].append(bits)
    rarest_first = sorted(groups.values(), key=lambda group: sum(cases[b].total() for b in group))
    conditions = []
    for i, group in enumerate(rarest_first):
        negatives = [bits for later in rarest_first[i + 1 :] for bits in later]
        for condition in cover((Condition(bits, mask) for bits in group), negatives):
            conditions.append(condition.shorten(negatives, terms))
    return conditions

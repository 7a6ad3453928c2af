"""The conditions of rules, from KOOL's meteorologists and DOORmax's generalisation."""

from collections.abc import Hashable
from functools import lru_cache

from oomdp.core.conditions import Condition, cover
from oomdp.kool.meteorologists import ScoredMeteorologists

Counts = frozenset[tuple[tuple[int, Hashable], int]]
"""How often each term vector has had each outcome."""
_MOST_TERMS = 3


@lru_cache(1024)
def relevant_terms(counts: Counts, terms: int) -> int:
    """The mask of the few terms on which the chances of the outcomes depend."""
    learner = ScoredMeteorologists[Hashable](terms, _MOST_TERMS, thorough=False)
    for (bits, outcome), times in sorted(counts):
        learner.learn(bits, outcome, times)
    return learner.best


def learn_conditions(counts: Counts, terms: int) -> list[Condition]:
    """A decision list: vectors that first match the same condition have like outcomes.

    Cells that always have the same one outcome are generalised together. The commonest comes last,
    and holds anywhere.
    """
    varies = len({outcome for (_, outcome), _ in counts}) > 1
    mask = relevant_terms(counts, terms) if varies else 0
    cells: dict[int, dict[Hashable, int]] = {}
    for (bits, outcome), times in sorted(counts):
        cell = cells.setdefault(bits & mask, {})
        cell[outcome] = cell.get(outcome, 0) + times
    groups: dict[object, list[int]] = {}
    for bits, cell in cells.items():
        groups.setdefault(tuple(cell) if len(cell) == 1 else bits, []).append(bits)
    ordered = sorted(groups.values(), key=lambda group: sum(sum(cells[b].values()) for b in group))
    conditions = []
    for i, group in enumerate(ordered):
        later = [bits for others in ordered[i + 1 :] for bits in others]
        conditions += [
            c.shorten(later, terms) for c in cover((Condition(b, mask) for b in group), later)
        ]
    return conditions

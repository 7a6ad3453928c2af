"""Short rules that sum up what an action has been seen to do."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oomdp.core.conditions import Condition, cover
from oomdp.core.domain import Attribute
from oomdp.core.effects import Effect
from oomdp.core.terms import Terms


class Result(NamedTuple):
    """What an action does besides changing attributes."""

    reward: float
    ended: bool
    duration: int


class Consequence(NamedTuple):
    """All that an action did on one occasion. `moot` effects set what was already so."""

    effects: tuple[tuple[Attribute, Effect], ...]
    result: Result
    moot: tuple[Attribute, ...] = ()

    @property
    def kind(self) -> object:
        """Equal for consequences that differ only in amounts of reward and time."""
        reward, ended, _ = self.result
        return self.effects, (reward > 0) - (reward < 0), ended


class Rule(NamedTuple):
    """Under `condition`, one of `consequences`: they are of one kind, the worst first."""

    condition: Condition
    consequences: tuple[Consequence, ...]

    def describe(self, names: Sequence[str], alone: bool) -> str:
        worst, best = self.consequences[0], self.consequences[-1]
        parts = [
            effect.describe(attribute)
            for attribute, effect in worst.effects
            if not all(attribute in c.moot for c in self.consequences)
        ]
        if worst.result.reward != best.result.reward:
            parts.append(f"reward {worst.result.reward:g} to {best.result.reward:g}")
        elif worst.result.reward:
            parts.append(f"reward {worst.result.reward:g}")
        if worst.result.ended:
            parts.append("the episode ends")
        condition = self.condition.describe(names) or ("always" if alone else "otherwise")
        return f"{condition} -> {', '.join(parts) or 'nothing happens'}"


def summarise(
    seen: Iterable[tuple[int, Consequence]], terms: Terms, harmless: Sequence[int]
) -> list[Rule]:
    """A decision list for `seen`, pairs of a term vector and what followed: first match wins.

    DOORmax's conditions keep every term that has not yet varied, which makes them safe and
    unreadable. These keep only the terms that tell one consequence from the others. Where a
    vector has had several consequences, the worst stands for it. `harmless` are vectors under
    which any action has lost nothing; they settle which class gets the blame for a loss.
    """
    worst_first = sorted(seen, key=lambda pair: pair[1].result.reward)
    chosen: dict[int, Consequence] = {}
    for bits, consequence in worst_first:
        chosen.setdefault(bits, consequence)
    groups: dict[object, list[int]] = {}
    for bits, consequence in chosen.items():
        groups.setdefault(consequence.kind, []).append(bits)

    # The commonest kind comes last, where it needs no condition.
    ordered = sorted(groups.values(), key=len)
    rules: list[Rule] = []
    for i, vectors in enumerate(ordered):
        later = [bits for group in ordered[i + 1 :] for bits in group]
        for condition in cover(map(Condition, vectors), later):
            loss = chosen[vectors[0]].result.reward < 0
            short = _simplest(condition, later, terms, harmless if loss else None)
            matched = tuple(chosen[bits] for bits in vectors if short.matches(bits))
            if all(rule.condition != short for rule in rules):
                rules.append(Rule(short, matched))
    return rules


def _simplest(
    condition: Condition, negatives: list[int], terms: Terms, harmless: Sequence[int] | None
) -> Condition:
    """`condition` cut down to the terms of a single class, if one class will do.

    A loss, for which `harmless` is given, is blamed on one class even if that class sometimes
    does nothing. Otherwise whatever stood nearby would share the blame, and the loss would not
    be foreseen anywhere else.
    """

    def doubts(about: Condition) -> tuple[int, ...]:
        alibis = sum(bits & about.bits == about.bits for bits in harmless or ())
        return sum(map(about.matches, negatives)), alibis, about.bits & -about.bits

    parts = [Condition(condition.bits & m, condition.mask & m) for m in terms.by_class]
    best = min((part for part in parts if part.bits), key=doubts, default=None)
    if best is not None and (harmless is not None or not doubts(best)[0]):
        condition = best
    return condition.shorten(negatives, len(terms.names))

"""Short rules that sum up what an action has been seen to do."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oomdp.core.conditions import Condition, cover
from oomdp.core.domain import Attribute
from oomdp.core.effects import Effect
from oomdp.core.state import State
from oomdp.core.terms import Terms
from oomdp.core.transition import NOWHERE, Outcome, Transition


class ActionResult(NamedTuple):
    """What an action does besides changing attributes. `duration` is in ticks.

    The episode goes on after the player has `died` or `left` the screen, unless it has `ended` too.
    """

    reward: float
    ended: bool
    duration: int
    died: bool = False
    left: bool = False

    @staticmethod
    def of(transition: Transition) -> "ActionResult":
        died = any(tick.died for tick in transition.ticks)
        left = transition.crossed != NOWHERE and not transition.ended
        return ActionResult(transition.reward, transition.ended, len(transition.ticks), died, left)

    @property
    def is_final(self) -> bool:
        """Whether nothing after it can be foreseen."""
        return self.ended or self.died or self.left

    def outcome(self, state: State, probability: float = 1.0) -> Outcome:
        """The outcome in which this result leads to `state`."""
        return Outcome(state, self.reward, self.is_final, self.duration, probability, self.died)


class Consequence(NamedTuple):
    """All that an action did on one occasion.

    `redundant` lists the attributes that already had the value which the action gives them.
    """

    effects: tuple[tuple[Attribute, Effect], ...]
    result: ActionResult
    redundant: tuple[Attribute, ...] = ()

    @property
    def kind(self) -> object:
        """A key that is equal for consequences that differ only in amounts of reward and time."""
        reward = self.result.reward
        return self.effects, reward > 0, reward < 0, self.result._replace(reward=0, duration=0)


class DecisionRule(NamedTuple):
    """Under `condition`, one of `consequences` follows. They are of one kind, the worst first."""

    condition: Condition
    consequences: tuple[Consequence, ...]

    def describe(self, names: Sequence[str], alone: bool) -> str:
        """The rule as one line. `names` are the terms', and `alone` says it is the only rule."""
        condition = self.condition.describe(names) or ("always" if alone else "otherwise")
        return f"{condition} -> {describe_consequences(self.consequences)}"


def describe_consequences(consequences: Sequence[Consequence]) -> str:
    """The right-hand side of a rule. The consequences are of one kind, the worst first."""
    worst, best = consequences[0], consequences[-1]
    parts = [
        effect.describe(attribute)
        for attribute, effect in worst.effects
        if not all(attribute in c.redundant for c in consequences)
    ]
    if worst.result.reward != best.result.reward:
        parts.append(f"reward {worst.result.reward:g} to {best.result.reward:g}")
    elif worst.result.reward:
        parts.append(f"reward {worst.result.reward:g}")
    if worst.result.died:
        parts.append("a life is lost")
    if worst.result.left:
        parts.append("the next screen begins")
    if worst.result.ended:
        parts.append("the episode ends")
    return ", ".join(parts) or "nothing happens"


def summarise(
    seen: Iterable[tuple[int, Consequence]], terms: Terms, harmless: Sequence[int]
) -> list[DecisionRule]:
    """A decision list, in which the first rule that matches applies.

    DOORmax's conditions keep every term that has not yet varied, which makes them safe and
    unreadable. These keep only the terms that tell one consequence from the others.

    `seen` pairs term vectors with their consequences. Where a vector has had several, the worst
    stands for it. `harmless` has the vectors under which some action has never lost reward: the
    negative examples for choosing which class causes a loss.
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
    rules: list[DecisionRule] = []
    for i, vectors in enumerate(ordered):
        later = [bits for group in ordered[i + 1 :] for bits in group]
        for condition in cover(map(Condition, vectors), later):
            loss = chosen[vectors[0]].result.reward < 0
            short = _simplest(condition, later, terms, harmless if loss else None)
            matched = tuple(chosen[bits] for bits in vectors if short.matches(bits))
            if all(rule.condition != short for rule in rules):
                rules.append(DecisionRule(short, matched))
    return rules


def _simplest(
    condition: Condition, negatives: list[int], terms: Terms, harmless: Sequence[int] | None
) -> Condition:
    """`condition` cut down to the terms of a single class, if one class will do.

    `harmless` is given only for a loss, which is always assigned to one class, even if that class
    sometimes does nothing. Otherwise the rule would also name whatever stood nearby, and would
    not predict the loss anywhere else.
    """

    def evidence_against(part: Condition) -> tuple[int, ...]:
        false_matches = sum(map(part.matches, negatives))
        harmless_matches = sum(1 for bits in harmless or () if bits & part.bits == part.bits)
        first_true_term = part.bits & -part.bits
        return false_matches, harmless_matches, first_true_term

    parts = [Condition(condition.bits & mask, condition.mask & mask) for mask in terms.by_class]
    best = min((part for part in parts if part.bits), key=evidence_against, default=None)
    is_loss = harmless is not None
    if best is not None and (is_loss or not any(map(best.matches, negatives))):
        condition = best
    return condition.shorten(negatives, len(terms.names))

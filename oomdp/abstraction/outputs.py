"""What an abstraction may be asked to predict, and what each sample did to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from oomdp.abstraction.exemplars import Exemplar
from oomdp.core.domain import (
    Attribute,
    Chain,
    Domain,
    Predicate,
    RangeTest,
    Relation,
    Term,
    Test,
    Tied,
)
from oomdp.core.effects import Add, Effect, SetTo, effects
from oomdp.core.errors import InputError
from oomdp.core.roles import attribute_values
from oomdp.core.terms import Terms

REWARD = "reward"
NO_CHANGE = Add(0)
Output = Attribute | str
"""An attribute, the name of a term, or `REWARD`."""


class Change(NamedTuple):
    """What one sample did to the outputs.

    Attributes:
        effects: An effect for each output, or None where the player or the object is out of sight.
        gone: Whether the player left the screen or lost a life.
    """

    effects: tuple[Effect | None, ...]
    gone: bool

    def describe(self, outputs: Sequence[Output], player: str) -> str:
        parts = [f"{player} is gone"] if self.gone else []
        for output, effect in zip(outputs, self.effects):
            if output == REWARD and isinstance(effect, SetTo):
                parts.append(f"reward {effect.value:g}")
            elif effect is None:
                if not self.gone:
                    parts.append(f"{output} is out of sight")
            elif effect != NO_CHANGE:
                parts.append(effect.describe(output))
        return ", ".join(parts) or "no change"


def reads(term: Term, domain: Domain) -> list[Attribute]:
    """The attributes on which a term's truth depends."""
    term = _untied(term)
    if isinstance(term, Test | RangeTest):
        return [Attribute(term.cls, term.attribute)]
    both = domain.player, term.cls
    read = [Attribute(cls, name) for cls in both for name in "xy"]
    if isinstance(term, Predicate):  # A function may read anything of its two objects.
        read += [a for a in domain.attributes if a.cls in both and a not in read]
    return read


def source(term: Term) -> str:
    """What a term is about: the other object's class, or else the attribute that it tests."""
    term = _untied(term)
    return term.cls if isinstance(term, Relation | Predicate) else f"{term.cls}.{term.attribute}"


def changes(
    samples: Sequence[Exemplar], outputs: Sequence[Output], domain: Domain, terms: Terms
) -> list[Change]:
    """What each sample of one action did to the outputs.

    Here a sample's `ended` means that the player is gone, which does not matter to reward alone.
    """
    columns = [_column(samples, output, domain, terms) for output in outputs]
    needs_player = any(output != REWARD for output in outputs)
    return [Change(row, needs_player and s.ended) for s, row in zip(samples, zip(*columns))]


def _column(
    samples: Sequence[Exemplar], output: Output, domain: Domain, terms: Terms
) -> list[Effect | None]:
    """Each sample's effect on one output."""
    if output == REWARD:
        return [SetTo(s.reward) for s in samples]
    pairs = _before_and_after(samples, output, domain, terms)
    # An add and a set-to both explain a change. Take the one that does so from more values.
    candidates = [
        () if s.ended or None in (old, new) else _explaining(old, new)
        for s, (old, new) in zip(samples, pairs)
    ]
    starts: dict[Effect, set[object]] = defaultdict(set)
    for options, (old, _) in zip(candidates, pairs):
        for effect in options:
            starts[effect].add(old)
    return [max(options, key=lambda e: len(starts[e]), default=None) for options in candidates]


def _before_and_after(
    samples: Sequence[Exemplar], output: Output, domain: Domain, terms: Terms
) -> list[tuple[Any, Any]]:
    """The value of an attribute or a term before and after each sample."""
    if isinstance(output, Attribute):
        alone = replace(domain, attributes=(output,))
        before = [attribute_values(alone, s.state, s.action)[0] for s in samples]
        after = [attribute_values(alone, s.state, s.action, s.next_state)[0] for s in samples]
        return list(zip(before, after))
    bit = 1 << terms.names.index(output)
    return [
        (bool(terms.pred(s.state, s.action) & bit), bool(terms.pred(s.next_state, s.action) & bit))
        for s in samples
    ]


def _explaining(old: object, new: object) -> tuple[Effect, ...]:
    return (NO_CHANGE,) if old == new else effects(old, new)


def _untied(term: Term) -> Relation | Predicate | Test | RangeTest:
    if isinstance(term, Tied | Chain):
        raise InputError("this world's terms have tied variables, which abstractions do not take")
    return term

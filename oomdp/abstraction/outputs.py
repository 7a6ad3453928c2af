"""What an abstraction may be asked to predict, and what each sample did to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from oomdp.abstraction.exemplars import Exemplar
from oomdp.core.domain import Attribute, Chain, Domain, Range, Relation, Term, Test, Tied
from oomdp.core.effects import Add, Effect, SetTo, effects
from oomdp.core.errors import InputError
from oomdp.core.roles import values
from oomdp.core.terms import Terms

REWARD = "reward"
SAME = Add(0)
Output = Attribute | str
"""An attribute, the name of a term, or `REWARD`."""


class Change(NamedTuple):
    """An effect for each output. It is None where the player is `gone`, or the object is."""

    effects: tuple[Effect | None, ...]
    gone: bool

    def describe(self, outputs: Sequence[Output], player: str) -> str:
        parts = [f"{player} is gone"] if self.gone else []
        for output, effect in zip(outputs, self.effects):
            if output == REWARD and isinstance(effect, SetTo):
                parts.append(f"reward {effect.value:g}")
            elif effect is None:
                parts += [f"{output} is out of sight"] * (not self.gone)
            elif effect != SAME:
                parts.append(effect.describe(output))
        return ", ".join(parts) or "no change"


def reads(term: Term, domain: Domain) -> list[Attribute]:
    """The attributes on which a term's truth depends."""
    term = _untied(term)
    if isinstance(term, Relation):
        return [Attribute(cls, name) for cls in (domain.player, term.cls) for name in "xy"]
    return [Attribute(term.cls, term.attribute)]


def source(term: Term) -> str:
    """What a term is about: the other object's class, or else the attribute that it tests."""
    term = _untied(term)
    return term.cls if isinstance(term, Relation) else f"{term.cls}.{term.attribute}"


def changes(
    samples: Sequence[Exemplar], outputs: Sequence[Output], domain: Domain, terms: Terms
) -> list[Change]:
    """What each sample of one action did to the outputs. `ended` means that the player is gone."""
    columns = [_column(samples, output, domain, terms) for output in outputs]
    shown = any(output != REWARD for output in outputs)
    return [Change(row, shown and s.ended) for s, row in zip(samples, zip(*columns))]


def _column(
    samples: Sequence[Exemplar], output: Output, domain: Domain, terms: Terms
) -> list[Effect | None]:
    if output == REWARD:
        return [SetTo(s.reward) for s in samples]
    pairs: list[tuple[Any, Any]]
    if isinstance(output, Attribute):
        one = replace(domain, attributes=(output,))
        pairs = [(*values(one, *s[:2]), *values(one, *s[:3])) for s in samples]
    else:
        bit = 1 << terms.names.index(output)
        bits = (
            (terms.pred(s.state, s.action), terms.pred(s.next_state, s.action)) for s in samples
        )
        pairs = [(bool(before & bit), bool(after & bit)) for before, after in bits]
    # An add and a set-to both explain a change. The one that does so from more values is taken.
    options = [
        () if s.ended or None in (old, new) else _explaining(old, new)
        for s, (old, new) in zip(samples, pairs)
    ]
    starts: dict[Effect, set[object]] = defaultdict(set)
    for found, (old, _) in zip(options, pairs):
        for effect in found:
            starts[effect].add(old)
    return [max(found, key=lambda effect: len(starts[effect]), default=None) for found in options]


def _explaining(old: object, new: object) -> tuple[Effect, ...]:
    return (SAME,) if old == new else effects(old, new)


def _untied(term: Term) -> Relation | Test | Range:
    if isinstance(term, Tied | Chain):
        raise InputError("this world's terms have tied variables, which abstractions do not take")
    return term

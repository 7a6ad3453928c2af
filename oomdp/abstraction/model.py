"""The abstraction of a world of objects for some outputs, learned from recorded transitions."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

import msgspec

from oomdp.abstraction.closure import close
from oomdp.abstraction.effect_tree import EffectTree, LeafOutcome
from oomdp.abstraction.exemplars import Exemplar, Packed
from oomdp.abstraction.outputs import NO_CHANGE, REWARD, Output
from oomdp.abstraction.questions import Table
from oomdp.abstraction.relevance import ENOUGH, Relevance, judge
from oomdp.abstraction.tree import descend
from oomdp.core.domain import Attribute, Domain, Predicate
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.roles import attribute_values, with_values
from oomdp.core.state import State, Value
from oomdp.core.terms import Terms
from oomdp.core.transition import NOWHERE, Outcome, Outcomes, Transition, merged

# An action uses about this many samples, shared evenly among its states, and at least one of each.
# A place that the agent kept coming back to would otherwise outweigh all the others.
# A state gives its first samples, because its last is too often the rare one that led away.
_SAMPLES_PER_ACTION = 1_000
# A prediction uses only this many of a leaf's outcomes, the likeliest.
_MAX_OUTCOMES = 8
_UNEXPLAINED = (
    "Too few samples to tell what matters, or no term can: nothing in them explains the output."
)


class _Saved(msgspec.Struct):
    paths: Any
    samples: Packed


class _Grown(NamedTuple):
    """The trees, and what follows from them.

    Attributes:
        domain: The domain, reduced to what the trees need.
        terms: The terms of that domain.
        seen: The values that each of its attributes has taken in the samples.
    """

    trees: Sequence[EffectTree]
    relevance: Relevance
    domain: Domain
    terms: Terms
    seen: dict[Attribute, set[Value | None]]


class Abstraction(Model):
    """Wolfe and Barto's Algorithm 1, applied to terms and effects.

    The abstract state f(s) is s without the objects and attributes that do not matter, though it
    always retains the classes in `keep`. The first tree predicts what each action does to the
    `outputs`. Each further tree predicts the attributes that an earlier one's questions read,
    until none is left; f(s) then predicts f(s'). The trees are grown when first needed.
    """

    def __init__(
        self, domain: Domain, outputs: Sequence[Output], keep: Collection[str] = ()
    ) -> None:
        self.domain, self.outputs, self._keep = domain, tuple(outputs), keep
        self._terms = Terms(domain)
        self._samples: list[Exemplar] = []

    def learn(self, transition: Transition) -> bool:
        if not transition.whole or self.domain.subject(transition.state, transition.action) is None:
            return False
        self._terms.learn(transition)
        gone = transition.crossed != NOWHERE or any(tick.died for tick in transition.ticks)
        self._samples.append(Exemplar.of(transition)._replace(ended=gone))
        self.__dict__.pop("_grown", None)
        return True

    @property
    def trees(self) -> Sequence[EffectTree]:
        return self._grown.trees

    @property
    def relevance(self) -> Relevance:
        return self._grown.relevance

    @property
    def warning(self) -> str | None:
        """A message, if the samples are too few to tell what matters."""
        if not (scarce := self.relevance.scarce):
            return _UNEXPLAINED if self.relevance.unexplained else None
        counts = ", ".join(f"{name} has {n}" for name, n in scarce.items())
        return f"Too few samples to tell what matters: an action needs {ENOUGH}, and {counts}."

    def believe(self, state: State, after: Transition | None) -> State:
        """f(s): the state without the objects and attributes that do not matter."""
        domain = self._grown.domain
        # A predicate may read any attribute of its two objects.
        whole = {
            c for t in domain.terms if isinstance(t, Predicate) for c in (t.cls, domain.player)
        }
        objects = (
            o
            if o.cls in whole
            else o._replace(attrs=tuple(a for a in o.attrs if (o.cls, a[0]) in domain.attributes))
            for o in state.objects
            if o.cls in domain.classes
        )
        return State(tuple(objects))

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        trees, _, domain, terms, seen = self._grown
        if domain.subject(state, action) is None:
            return None
        true_terms = terms.true(terms.pred(state, action))
        before = dict(zip(domain.attributes, attribute_values(domain, state, action)))
        by_tree = [_leaf_outcomes(tree, domain.verb(action), true_terms, before) for tree in trees]
        outcomes = []
        # The trees are taken to be independent, so each combination of their outcomes is possible.
        for chosen in product(*by_tree):
            after = _apply(trees, chosen, before)
            # An effect that was learned elsewhere may lead to a value that has never been seen.
            if all(after[a] in seen[a] or after[a] == before[a] for a in before):
                next_state = with_values(domain, state, action, [after[a] for a in before])
                gone = any(outcome.change.gone for outcome in chosen)
                weight = prod(outcome.samples for outcome in chosen)
                outcomes.append(
                    Outcome(next_state, after[REWARD], gone, chosen[0].duration, weight)
                )
        total = sum(o.probability for o in outcomes)
        return merged(o._replace(probability=o.probability / total) for o in outcomes) or None

    def trace(self, state: State, action: int) -> Path:
        return self._terms.paths.get(action) or ()

    def rules(self) -> list[str]:
        trees = self.trees if self._samples else ()
        return [f"{tree.title}: {line}" for tree in trees for line in tree.lines(self.domain)]

    def to_json(self) -> dict[str, Any]:
        saved = _Saved(self._terms.paths.to_json(), Packed.of(self._samples))
        return dict(msgspec.to_builtins(saved))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        self._terms.paths.restore(data.paths)
        self._samples = data.samples.unpack()
        self.__dict__.pop("_grown", None)

    @cached_property
    def _grown(self) -> _Grown:
        domain = self.domain
        table = Table.of(_exemplars(self._samples, domain), domain, self._terms)
        trees, reduced = close(table, self.outputs, self._keep, domain, self._terms)
        terms = Terms(reduced)
        terms.paths = self._terms.paths
        rows = {
            attribute_values(reduced, sample.state, sample.action, state)
            for sample in self._samples
            for state in (sample.state, sample.next_state)
        }
        seen = {a: {row[i] for row in rows} for i, a in enumerate(reduced.attributes)}
        return _Grown(trees, judge(table, trees, domain), reduced, terms, seen)


def _leaf_outcomes(
    tree: EffectTree, verb: int, true_terms: list[str], values: dict[Attribute, Value | None]
) -> list[LeafOutcome]:
    """The likeliest outcomes at the leaf that a state with these terms and values reaches."""

    def answer(number: int) -> bool:
        question = tree.questions[number]
        if question.value is None:
            return question.name in true_terms
        return question.accepts(values[question.reads[0]])

    return tree.outcomes[verb][descend(tree.roots[verb], answer)][:_MAX_OUTCOMES]


def _apply(
    trees: Sequence[EffectTree],
    chosen: Sequence[LeafOutcome],
    before: dict[Attribute, Value | None],
) -> dict[Any, Any]:
    """The reward and each attribute's next value, given one outcome of each tree."""
    after: dict[Any, Any] = {REWARD: 0.0, **before}
    for tree, outcome in zip(trees, chosen):
        for output, effect in zip(tree.outputs, outcome.change.effects):
            if effect not in (None, NO_CHANGE) and after.get(output) is not None:
                after[output] = effect.apply(after[output])
    return after


def _exemplars(samples: Sequence[Exemplar], domain: Domain) -> list[list[Exemplar]]:
    """For each action, the samples from which its trees are grown."""
    by_action: list[dict[tuple[State, int], list[Exemplar]]] = [{} for _ in domain.actions]
    for sample in samples:
        by_state = by_action[domain.verb(sample.action)]
        by_state.setdefault((sample.state, sample.action), []).append(sample)
    exemplars = []
    for by_state in by_action:
        quota = max(_SAMPLES_PER_ACTION // max(len(by_state), 1), 1)
        exemplars.append([sample for repeats in by_state.values() for sample in repeats[:quota]])
    return exemplars

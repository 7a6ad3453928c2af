"""The abstraction of a world of objects for some outputs, learned from recorded transitions."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

import msgspec

from oomdp.abstraction.closure import close
from oomdp.abstraction.effect_tree import EffectTree, Way
from oomdp.abstraction.exemplars import Exemplar, Packed
from oomdp.abstraction.outputs import REWARD, SAME, Output
from oomdp.abstraction.questions import Table
from oomdp.abstraction.relevance import ENOUGH, Relevance, judge
from oomdp.abstraction.tree import descend
from oomdp.core.domain import Attribute, Domain
from oomdp.core.model import Model
from oomdp.core.paths import Path
from oomdp.core.roles import changed, values
from oomdp.core.state import State, Value
from oomdp.core.terms import Terms
from oomdp.core.transition import NOWHERE, Outcome, Outcomes, Transition, merged

# An action keeps about this many samples, shared evenly among its states, and one of each at least.
# An agent that came back to one place again and again would otherwise outvote all the others.
# A state gives its first samples: its last is too often the lucky one that got the agent away.
_SAMPLES = 1_000
# A planner is shown no more of the ways in which one leaf has turned out.
_WAYS = 8
_UNEXPLAINED = (
    "Too few samples to tell what matters, or no term can: nothing in them explains the output."
)


class _Saved(msgspec.Struct):
    paths: Any
    samples: Packed


class _Grown(NamedTuple):
    """`domain` and `terms` have only what the trees need. `seen` has each attribute's values."""

    trees: Sequence[EffectTree]
    relevance: Relevance
    domain: Domain
    terms: Terms
    seen: dict[Attribute, set[Value | None]]


class Abstraction(Model):
    """Algorithm 1 over terms and effects, whose abstract states are scenes with less in them.

    The first tree predicts what each action does to the `outputs`. Each further one predicts the
    attributes that an earlier one's questions read, until none is left: f(s) then predicts f(s').
    f also keeps the classes in `keep`. The trees are grown when they are first asked for.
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
        """Says so if the samples are too few to tell what matters."""
        if not (scarce := self.relevance.scarce):
            return _UNEXPLAINED if self.relevance.unexplained else None
        counts = ", ".join(f"{name} has {n}" for name, n in scarce.items())
        return f"Too few samples to tell what matters: an action needs {ENOUGH}, and {counts}."

    def believe(self, state: State, after: Transition | None) -> State:
        """f: the scene without the objects and attributes that do not matter."""
        domain = self._grown.domain
        objects = (
            o._replace(attrs=tuple(a for a in o.attrs if (o.cls, a[0]) in domain.attributes))
            for o in state.objects
            if o.cls in domain.classes
        )
        return State(tuple(objects))

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        trees, _, domain, terms, seen = self._grown
        if domain.subject(state, action) is None:
            return None
        true, verb = terms.true(terms.pred(state, action)), domain.verb(action)
        before = dict(zip(domain.attributes, values(domain, state, action)))

        def ways(tree: EffectTree) -> list[Way]:
            def answer(number: int) -> bool:
                q = tree.questions[number]
                return q.name in true if q.value is None else q.accepts(before[q.reads[0]])

            return tree.ways[verb][descend(tree.roots[verb], answer)]

        outcomes = []
        for chosen in product(*(ways(tree)[:_WAYS] for tree in trees)):
            after: dict[Any, Any] = {REWARD: 0.0, **before}
            for tree, way in zip(trees, chosen):
                for output, effect in zip(tree.outputs, way.change.effects):
                    if effect not in (None, SAME) and after.get(output) is not None:
                        after[output] = effect.apply(after[output])
            # An effect that was learned elsewhere may lead to where nothing has ever been.
            if all(after[a] in seen[a] or after[a] == before[a] for a in before):
                gone = any(way.change.gone for way in chosen)
                onward = changed(domain, state, action, [after[a] for a in before])
                weight = prod(way.samples for way in chosen)
                outcomes.append(Outcome(onward, after[REWARD], gone, chosen[0].duration, weight))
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
        trees, lean = close(table, self.outputs, self._keep, domain, self._terms)
        terms = Terms(lean)
        terms.paths = self._terms.paths
        moments = ((s, at) for s in self._samples for at in (s.state, s.next_state))
        rows = {values(lean, s.state, s.action, at) for s, at in moments}
        seen = {a: {row[i] for row in rows} for i, a in enumerate(lean.attributes)}
        return _Grown(trees, judge(table, trees, domain), lean, terms, seen)


def _exemplars(samples: Sequence[Exemplar], domain: Domain) -> list[list[Exemplar]]:
    by_state: list[dict[object, list[Exemplar]]] = [{} for _ in domain.actions]
    for sample in samples:
        by_state[domain.verb(sample.action)].setdefault(sample[:2], []).append(sample)
    return [
        [sample for alike in own.values() for sample in alike[: max(_SAMPLES // len(own), 1)]]
        for own in by_state
    ]

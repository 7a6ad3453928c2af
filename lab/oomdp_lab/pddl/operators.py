"""A model's predictions in the states that it can reach, as STRIPS operators."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from oomdp import InputError, Model, Outcome, State
from oomdp.core.conditions import Condition, cover
from oomdp.core.state import Value

MAX_STATES = 20_000
PLACE = ""
Ending = Literal["goes on", "goal", "lost"]


class Fact(NamedTuple):
    """An object's `attribute` has this `value`. Its x and y together are its `PLACE`."""

    cls: str
    id: int
    attribute: str
    value: Value | tuple[int, int]


class Effect(NamedTuple):
    """One outcome: the facts that it `deletes` and `adds`."""

    probability: float
    deletes: tuple[Fact, ...]
    adds: tuple[Fact, ...]
    ending: Ending


class Operator(NamedTuple):
    """An `action` where some facts are `true` and some `false`."""

    action: int
    true: tuple[Fact, ...]
    false: tuple[Fact, ...]
    effects: tuple[Effect, ...]


class Task(NamedTuple):
    """The `facts` that change, those of them that hold at the `start`, and the operators."""

    facts: list[Fact]
    start: list[Fact]
    operators: list[Operator]

    @property
    def has_goal(self) -> bool:
        return any(effect.ending == "goal" for op in self.operators for effect in op.effects)


def task_of(model: Model, start: State) -> Task:
    """In a reachable state, an operator applies only if the model knows its action to do just that.

    An action that changes nothing has no operator.
    """
    states, moves = _explore(model, start)
    changing = {f for _, effects in moves for e in effects for f in (*e.deletes, *e.adds)}
    facts = sorted(changing, key=repr)
    bit = {fact: 1 << i for i, fact in enumerate(facts)}
    vectors = [sum(bit.get(fact, 0) for fact in _facts(state)) for state in states]

    def named(bits: int) -> tuple[Fact, ...]:
        return tuple(fact for fact in facts if bits & bit[fact])

    operators = []
    for (action, effects), where in moves.items():
        needed, own = sum({bit[f] for e in effects for f in e.deletes}), set(where)
        others = [v for i, v in enumerate(vectors) if v & needed == needed and i not in own]
        wide = cover((Condition(vectors[i]) for i in where), others)
        for short in dict.fromkeys(condition.shorten(others, len(facts)) for condition in wide):
            true, false = named(short.bits | needed), named(short.mask & ~short.bits)
            operators.append(Operator(action, true, false, effects))
    return Task(facts, list(named(vectors[0])), sorted(operators, key=lambda op: op.action))


def _explore(
    model: Model, start: State
) -> tuple[list[State], dict[tuple[int, tuple[Effect, ...]], list[int]]]:
    """The reachable states, and by an action and its effects, the numbers of the states."""
    states, seen = [model.believe(start, None)], set[State]()
    seen.add(states[0])
    moves: dict[tuple[int, tuple[Effect, ...]], list[int]] = {}
    for number, state in enumerate(states):
        before = set(_facts(state))
        for action in range(model.domain.action_count):
            outcomes = model.predict(state, action) or ()
            if any(outcome.ended or outcome.state != state for outcome in outcomes):
                effects = tuple(_effect(before, outcome) for outcome in outcomes)
                moves.setdefault((action, effects), []).append(number)
            for after in (o.state for o in outcomes if not o.ended and o.state not in seen):
                seen.add(after)
                states.append(after)
        if len(states) > MAX_STATES:
            raise InputError(f"the model reaches over {MAX_STATES:,} states, too many to export")
    return states, moves


def _effect(before: set[Fact], outcome: Outcome) -> Effect:
    """An end is the goal unless it costs."""
    after, good = set(_facts(outcome.state)), outcome.reward >= 0 and not outcome.died
    ending: Ending = "goes on" if not outcome.ended else "goal" if good else "lost"
    deletes, adds = (tuple(sorted(facts, key=repr)) for facts in (before - after, after - before))
    return Effect(outcome.probability, deletes, adds, ending)


def _facts(state: State) -> Iterator[Fact]:
    for o in state.objects:
        yield Fact(o.cls, o.id, PLACE, (o.x, o.y))
        yield from (Fact(o.cls, o.id, name, value) for name, value in o.attrs)

"""A model's predictions in the states that it can reach, as STRIPS operators."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from oomdp import InputError, Model, Outcome, State
from oomdp.core.conditions import Condition, cover
from oomdp.core.state import Value

MAX_STATES = 20_000
# The name of the attribute that joins an object's x and y. No real attribute has an empty name.
PLACE = ""
Ending = Literal["goes on", "goal", "lost"]


class Fact(NamedTuple):
    """A ground atom: the object `cls` `id` has this `value` for `attribute`."""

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
    """An `action`, the facts that must be `true` and `false` before it, and its outcomes."""

    action: int
    true: tuple[Fact, ...]
    false: tuple[Fact, ...]
    effects: tuple[Effect, ...]


class GroundedTask(NamedTuple):
    """The `facts` that change, those of them that hold at the `start`, and the operators."""

    facts: list[Fact]
    start: list[Fact]
    operators: list[Operator]

    @property
    def has_goal(self) -> bool:
        return any(effect.ending == "goal" for op in self.operators for effect in op.effects)


def task_of(model: Model, start: State) -> GroundedTask:
    """Build the planning task over the states that `model` can reach from `start`.

    An operator applies in a reachable state only if the model predicts exactly its effects there.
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
    for (action, effects), indices in moves.items():
        # A precondition must hold in these states, and in no other that has the deleted facts.
        needed = sum({bit[fact] for effect in effects for fact in effect.deletes})
        positives = set(indices)
        negatives = [
            v for i, v in enumerate(vectors) if v & needed == needed and i not in positives
        ]
        covering = cover((Condition(vectors[i]) for i in indices), negatives)
        for short in dict.fromkeys(each.shorten(negatives, len(facts)) for each in covering):
            true, false = named(short.bits | needed), named(short.mask & ~short.bits)
            operators.append(Operator(action, true, false, effects))
    return GroundedTask(facts, list(named(vectors[0])), sorted(operators, key=lambda op: op.action))


def _explore(
    model: Model, start: State
) -> tuple[list[State], dict[tuple[int, tuple[Effect, ...]], list[int]]]:
    """Search breadth-first for the reachable states.

    Return them, and for each action and set of effects, the indices of the states where it occurs.
    """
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
    """Describe an outcome as changes of facts. An end with no death or penalty is the goal."""
    ending: Ending
    if not outcome.ended:
        ending = "goes on"
    elif outcome.reward >= 0 and not outcome.died:
        ending = "goal"
    else:
        ending = "lost"
    after = set(_facts(outcome.state))
    deletes, adds = (tuple(sorted(facts, key=repr)) for facts in (before - after, after - before))
    return Effect(outcome.probability, deletes, adds, ending)


def _facts(state: State) -> Iterator[Fact]:
    for o in state.objects:
        yield Fact(o.cls, o.id, PLACE, (o.x, o.y))
        yield from (Fact(o.cls, o.id, name, value) for name, value in o.attrs)

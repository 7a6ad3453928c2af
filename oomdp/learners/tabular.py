"""R-max's flat and factored models (Diuk, 3.2.3 and 3.3), for deterministic worlds: M = 1."""

from typing import Any

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.model import Model
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.learners.factors import Factors, Values


class _SavedFlat(msgspec.Struct):
    states: list[tuple[Obj, ...]]
    pairs: list[tuple[int, int, int, float, bool, int]]


class _SavedFactored(msgspec.Struct):
    entries: list[tuple[int, int, Values, int]]


class Flat(Model):
    """A table with a row for each state and action. It generalises to nothing.

    With `factors`, states that have the same variables are one state.
    """

    def __init__(self, domain: Domain, factors: Factors | None = None) -> None:
        self.domain, self._factors = domain, factors
        self._table: dict[tuple[State, int], Outcomes] = {}

    def learn(self, transition: Transition) -> bool:
        key = self._plain(transition.state), transition.action
        after, known = self._plain(transition.next_state), key in self._table
        self._table[key] = (
            Outcome(after, transition.reward, transition.ended, len(transition.ticks)),
        )
        return not known

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self._table.get((state, action)) or self._table.get((self._plain(state), action))

    def believe(self, state: State, after: Transition | None) -> State:
        return self._plain(state)

    def rules(self) -> list[str]:
        counts = [
            sum(a == action for _, a in self._table) for action in range(self.domain.action_count)
        ]
        return [f"{self.domain.name(a)}: known in {n} states" for a, n in enumerate(counts) if n]

    def to_json(self) -> dict[str, Any]:
        numbers: dict[tuple[Obj, ...], int] = {}
        pairs = []
        for (state, action), (outcome,) in self._table.items():
            a, b = (numbers.setdefault(s.objects, len(numbers)) for s in (state, outcome.state))
            pairs.append((a, action, b, outcome.reward, outcome.ended, outcome.duration))
        return dict(msgspec.to_builtins(_SavedFlat(list(numbers), pairs)))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _SavedFlat)
        for a, action, b, reward, ended, ticks in data.pairs:
            self._table[State(data.states[a]), action] = (
                Outcome(State(data.states[b]), reward, ended, ticks),
            )

    def _plain(self, state: State) -> State:
        return self._factors.decode(self._factors.encode(state)) if self._factors else state


class Factored(Model):
    """A table for each action and variable, with a row for each value of the variable's parents."""

    def __init__(self, domain: Domain, factors: Factors) -> None:
        self.domain, self._factors = domain, factors
        self._table: dict[tuple[int, int, Values], int] = {}
        # A row never changes once it is filled in, so neither does a prediction.
        self._known: dict[tuple[State, int], Outcomes] = {}

    def learn(self, transition: Transition) -> bool:
        size, encode = len(self._table), self._factors.encode
        rows = self._rows(encode(transition.state), transition.action)
        self._table.update(zip(rows, encode(transition.next_state)))
        return len(self._table) > size

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        if known := self._known.get((state, action)):
            return known
        before = self._factors.encode(state)
        after = self.next_values(before, action)
        if after is None:
            return None
        outcome = Outcome(self._factors.decode(after), *self._factors.judge(before, action, after))
        return self._known.setdefault((state, action), (outcome,))

    def next_values(self, before: Values, action: int) -> Values | None:
        try:
            return tuple(self._table[row] for row in self._rows(before, action))
        except KeyError:
            return None

    def believe(self, state: State, after: Transition | None) -> State:
        return self._factors.decode(self._factors.encode(state))

    def rules(self) -> list[str]:
        names, lines = self._factors.names, []
        for action, parents in enumerate(self._factors.parents):
            for i, variable in enumerate(names):
                rows = {
                    seen: value
                    for (a, v, seen), value in self._table.items()
                    if (a, v) == (action, i)
                }
                changes = sum(seen[parents[i].index(i)] != value for seen, value in rows.items())
                if changes:
                    given = ", ".join(names[p] for p in parents[i])
                    where = f"{changes} of the {len(rows)} known values of ({given})"
                    lines.append(f"{self.domain.name(action)}: {variable} changes for {where}")
        return lines

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_SavedFactored([(*k, v) for k, v in self._table.items()])))

    def restore(self, saved: dict[str, Any]) -> None:
        entries = msgspec.convert(saved, _SavedFactored).entries
        self._table = {(action, variable, seen): value for action, variable, seen, value in entries}

    def _rows(self, values: Values, action: int) -> list[tuple[int, int, Values]]:
        parents = self._factors.parents[action]
        return [(action, i, tuple([values[p] for p in own])) for i, own in enumerate(parents)]

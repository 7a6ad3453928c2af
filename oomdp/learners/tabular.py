"""R-max's flat and factored models (Diuk, 3.2.3 and 3.3).

They are for deterministic worlds, so one sample makes a table's row known (M = 1).
"""

from typing import Any

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.model import Model
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, Transition
from oomdp.learners.factors import Factors, Variables


class _SavedFlat(msgspec.Struct):
    """Each pair is (state, action, next state, reward, ended, ticks), with indices for states."""

    states: list[tuple[Obj, ...]]
    pairs: list[tuple[int, int, int, float, bool, int]]


class _SavedFactored(msgspec.Struct):
    """Each entry is (action, variable, its parents' values, its next value)."""

    entries: list[tuple[int, int, Variables, int]]


class Flat(Model):
    """A table with a row for each state and action. It does not generalise.

    With `factors`, states that have the same variables are one state.
    """

    def __init__(self, domain: Domain, factors: Factors | None = None) -> None:
        self.domain, self._factors = domain, factors
        self._table: dict[tuple[State, int], Outcomes] = {}

    def learn(self, transition: Transition) -> bool:
        key = self._canonical(transition.state), transition.action
        is_new = key not in self._table
        after = self._canonical(transition.next_state)
        outcome = Outcome(after, transition.reward, transition.ended, len(transition.ticks))
        self._table[key] = (outcome,)
        return is_new

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self._table.get((state, action)) or self._table.get((self._canonical(state), action))

    def believe(self, state: State, after: Transition | None) -> State:
        return self._canonical(state)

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

    def _canonical(self, state: State) -> State:
        """The one state that stands for all that have the same variables."""
        return self._factors.decode(self._factors.encode(state)) if self._factors else state


class Factored(Model):
    """A table for each action and variable, with a row for each value of the variable's parents."""

    def __init__(self, domain: Domain, factors: Factors) -> None:
        self.domain, self._factors = domain, factors
        self._table: dict[tuple[int, int, Variables], int] = {}
        # A row never changes once it is filled in, so neither does a prediction.
        self._cache: dict[tuple[State, int], Outcomes] = {}

    def learn(self, transition: Transition) -> bool:
        size, encode = len(self._table), self._factors.encode
        rows = self._rows(encode(transition.state), transition.action)
        self._table.update(zip(rows, encode(transition.next_state)))
        return len(self._table) > size

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        if known := self._cache.get((state, action)):
            return known
        before = self._factors.encode(state)
        after = self.next_values(before, action)
        if after is None:
            return None
        outcome = Outcome(self._factors.decode(after), *self._factors.judge(before, action, after))
        return self._cache.setdefault((state, action), (outcome,))

    def next_values(self, before: Variables, action: int) -> Variables | None:
        """The variables after `action`, or None if any of them is unknown."""
        try:
            return tuple(self._table[row] for row in self._rows(before, action))
        except KeyError:
            return None

    def believe(self, state: State, after: Transition | None) -> State:
        return self._factors.decode(self._factors.encode(state))

    def rules(self) -> list[str]:
        names = self._factors.names
        lines = []
        for action, network in enumerate(self._factors.parents):
            for variable, parents in enumerate(network):
                rows = self._known_rows(action, variable)
                changes = sum(1 for given, new in rows if given[parents.index(variable)] != new)
                if changes:
                    listed = ", ".join(names[parent] for parent in parents)
                    lines.append(
                        f"{self.domain.name(action)}: {names[variable]} changes for "
                        f"{changes} of the {len(rows)} known values of ({listed})"
                    )
        return lines

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_SavedFactored([(*k, v) for k, v in self._table.items()])))

    def restore(self, saved: dict[str, Any]) -> None:
        entries = msgspec.convert(saved, _SavedFactored).entries
        self._table = {(action, variable, seen): value for action, variable, seen, value in entries}

    def _rows(self, values: Variables, action: int) -> list[tuple[int, int, Variables]]:
        """For each variable, the key of the row that gives its next value."""
        return [
            (action, variable, tuple([values[parent] for parent in parents]))
            for variable, parents in enumerate(self._factors.parents[action])
        ]

    def _known_rows(self, action: int, variable: int) -> list[tuple[Variables, int]]:
        """One variable's table, as pairs of its parents' values and its next value."""
        return [
            (given, new)
            for (row_action, row_variable, given), new in self._table.items()
            if (row_action, row_variable) == (action, variable)
        ]

"""Minimising a known model by partition refinement, and lifting a policy back."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from oomdp.core.state import State
from oomdp.core.transition import Outcomes

Row = Mapping[tuple[Hashable, int], float]
"""What one action does in one state: the weight of each pair of an output and a next state."""
Cmp = Sequence[Sequence[Row]]
"""A controlled Markov process with output: a row for each state and action."""

# Sums of the same probabilities in another order differ in their last digits.
_DIGITS = 9


class Homomorphism(NamedTuple):
    """A mapping onto the abstract model `image`.

    State s maps to the abstract state `f[s]`, and its action a to the abstract action `g[s][a]`.
    """

    f: Sequence[int]
    g: Sequence[Sequence[int]]
    image: Cmp

    def lift(self, policy: Sequence[int]) -> list[list[int]]:
        """For each real state, all the actions that stand for the abstract policy's choice."""
        return [
            [action for action, code in enumerate(codes) if code == policy[block]]
            for block, codes in zip(self.f, self.g)
        ]


def tabulate(
    outcomes: Callable[[State, int], Outcomes],
    actions: int,
    starts: Iterable[State],
    y: Callable[[State], Hashable],
) -> tuple[list[State], Cmp]:
    """The states reachable from `starts`, and their CMP with output `y`.

    `actions` is the number of actions. A CMP has no rewards or endings.
    """
    states = list(dict.fromkeys(starts))
    numbers = {state: i for i, state in enumerate(states)}
    cmp: list[list[dict[tuple[Hashable, int], float]]] = []
    for state in states:
        output = y(state)
        cmp.append([{} for _ in range(actions)])
        for action, row in enumerate(cmp[-1]):
            for outcome in outcomes(state, action):
                number = numbers.setdefault(outcome.state, len(states))
                if number == len(states):
                    states.append(outcome.state)
                row[output, number] = row.get((output, number), 0.0) + outcome.probability
    return states, cmp


def minimise(cmp: Cmp, *, recode: bool = False) -> Homomorphism:
    """The smallest image of `cmp`. With `recode`, each state may rename and merge its actions."""

    def signatures(members: Cmp) -> list[Hashable]:
        if recode:
            return [frozenset(map(_signature, rows)) for rows in members]
        return [tuple(map(_signature, rows)) for rows in members]

    f = refine(cmp, signatures)
    image: dict[int, list[Row]] = {}
    codes: dict[int, dict[Hashable, int]] = {}
    g = []
    for block, real in zip(f, cmp):
        rows = [_project(row, f) for row in real]
        keys = [_signature(row) if recode else action for action, row in enumerate(rows)]
        if block not in image:
            distinct = dict(zip(keys, rows))
            image[block], codes[block] = list(distinct.values()), _numbered(distinct)
        g.append([codes[block][key] for key in keys])
    return Homomorphism(f, g, list(image.values()))


def refine(cmp: Cmp, tell_apart: Callable[[Cmp], Sequence[Hashable]]) -> list[int]:
    """Each state's block in the coarsest partition that `tell_apart` splits no further.

    `tell_apart` is given the rows of one block's states, with next states replaced by their
    blocks. It returns a label for each state, and states with equal labels stay together.
    """
    f = [0] * len(cmp)
    while True:
        blocks: dict[int, list[int]] = {}
        for state, block in enumerate(f):
            blocks.setdefault(block, []).append(state)
        labels: list[Hashable] = list(f)
        for block, members in blocks.items():
            if len(members) > 1:
                found = tell_apart([[_project(row, f) for row in cmp[s]] for s in members])
                for state, label in zip(members, found):
                    labels[state] = block, label
        numbers = _numbered(labels)
        if len(numbers) == len(blocks):
            return f
        f = [numbers[label] for label in labels]


def _project(row: Row, f: Sequence[int]) -> Row:
    """`row`, with each next state replaced by its block."""
    projected: dict[tuple[Hashable, int], float] = {}
    for (output, state), weight in row.items():
        projected[output, f[state]] = projected.get((output, f[state]), 0) + weight
    return projected


def _signature(row: Row) -> Hashable:
    return frozenset((key, round(weight, _DIGITS)) for key, weight in row.items() if weight)


def _numbered(labels: Iterable[Hashable]) -> dict[Hashable, int]:
    return {label: i for i, label in enumerate(dict.fromkeys(labels))}

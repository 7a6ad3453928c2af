"""`cmp-tree`: a tree that predicts an output, and its own next state."""

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np

from oomdp.abstraction.criteria import InformationGain, Targets, chance_alike
from oomdp.abstraction.exemplars import Exemplar
from oomdp.abstraction.features import Features
from oomdp.abstraction.homomorphism import Cmp, refine
from oomdp.abstraction.tree import Node
from oomdp.abstraction.tree_model import Schedule, TreeModel
from oomdp.core.domain import Domain
from oomdp.core.state import State

# Far stricter than a split's test, so that the luck that made a split does not also keep it.
_APART = 1e-6


class CmpTree(TreeModel):
    """Learns a CMP homomorphism for the output `y` from samples (Wolfe and Barto, Algorithm 1)."""

    def __init__(
        self,
        domain: Domain,
        features: Features,
        y: Callable[[Exemplar], Hashable],
        schedule: Schedule = Schedule(),  # noqa: B008 (frozen)
    ) -> None:
        self._y = y
        super().__init__(domain, features, InformationGain(), schedule)

    def retask(self, judge: Callable[[State, int, State], tuple[float, bool]]) -> None:
        """Turn to a task whose reward and ending, given by `judge`, depend on the output alone."""

        def judged(samples: list[Exemplar]) -> list[Exemplar]:
            return [Exemplar(*s[:3], *judge(*s[:3]), s.duration) for s in samples]

        self.exemplars = self.exemplars._replace(samples=judged(self.exemplars.samples))
        self._waiting = judged(self._waiting)
        self._renew()

    def _outputs(self) -> list[int]:
        numbers: dict[Hashable, int] = {}
        return [numbers.setdefault(self._y(s), len(numbers)) for s in self.exemplars.samples]

    def _targets(self) -> Callable[[Node], Targets]:
        outputs = np.array(self._outputs())

        def targets(tree: Node) -> Targets:
            # The label is the merged state, not the leaf. A split made by luck would otherwise have
            # to be predicted, by more splits, which would have to be predicted in turn.
            _, slots, at, onward = self._layout(tree)
            return np.column_stack([outputs, np.array(self._merge(slots, at, onward))[onward]])

        return targets

    def _merge(self, slots: list[list[int]], at: list[int], onward: list[int]) -> list[int]:
        """A tree cannot undo a split, so the model that it gives is minimised."""
        rows: dict[int, dict[tuple[Hashable, int], float]] = {}
        for (slot, output, to), n in Counter(zip(at, self._outputs(), onward)).items():
            rows.setdefault(slot, {})[output, to] = n
        return refine([[rows.get(slot, {}) for slot in each] for each in slots], _tell_apart)


def _tell_apart(members: Cmp) -> list[int]:
    """Each state goes with the first better-known one from which no action sets it apart."""
    sizes = [sum(sum(row.values()) for row in rows) for rows in members]
    labels, leaders = [0] * len(members), list[int]()
    for state in sorted(range(len(members)), key=lambda state: -sizes[state]):
        alike = (
            leader
            for leader in leaders
            if all(chance_alike(a, b) > _APART for a, b in zip(members[state], members[leader]))
        )
        labels[state] = next(alike, state)
        leaders += [state] * (labels[state] == state)
    return labels

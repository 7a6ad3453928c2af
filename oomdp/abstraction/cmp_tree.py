"""`cmp-tree`: a tree that predicts an output, and its own next state."""

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np

from oomdp.abstraction.criteria import InformationGain, Targets, homogeneity_p_value
from oomdp.abstraction.exemplars import Exemplar
from oomdp.abstraction.features import Features
from oomdp.abstraction.homomorphism import Cmp, refine
from oomdp.abstraction.tree import Node
from oomdp.abstraction.tree_model import Schedule, TreeLayout, TreeModel
from oomdp.core.domain import Domain
from oomdp.core.state import State

# Two leaves stay apart only below this p-value. It is far stricter than a split's test, so that
# the noise that caused a split does not also preserve it.
_DISTINCT_P_VALUE = 1e-6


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
        """Switch to the task whose reward and ending `judge` gives, and relabel the samples.

        The tree is kept, so the task must depend on the output alone.
        """

        def judged(samples: list[Exemplar]) -> list[Exemplar]:
            return [
                Exemplar(state, action, after, *judge(state, action, after), duration)
                for state, action, after, _, _, duration in samples
            ]

        self.exemplars = self.exemplars._replace(samples=judged(self.exemplars.samples))
        self._waiting = judged(self._waiting)
        self._estimate_model()

    def _outputs(self) -> list[int]:
        numbers: dict[Hashable, int] = {}
        return [numbers.setdefault(self._y(s), len(numbers)) for s in self.exemplars.samples]

    def _targets(self) -> Callable[[Node], Targets]:
        outputs = np.array(self._outputs())

        def targets(tree: Node) -> Targets:
            # The target is the merged state, not the leaf. A split made by chance would otherwise
            # have to be predicted by more splits, which would have to be predicted in turn.
            layout = self._layout(tree)
            blocks = np.array(self._merge(layout))
            return np.column_stack([outputs, blocks[layout.next_leaves]])

        return targets

    def _merge(self, layout: TreeLayout) -> list[int]:
        """Minimise the model that the tree gives, since a tree cannot undo a split."""
        counts = Counter(zip(layout.sample_leaves, self._outputs(), layout.next_leaves))
        rows: dict[int, dict[tuple[Hashable, int], float]] = {}
        for (leaf, output, next_leaf), n in counts.items():
            rows.setdefault(leaf, {})[output, next_leaf] = n
        cmp = [[rows.get(leaf, {}) for leaf in leaves] for leaves in layout.action_leaves]
        return refine(cmp, _tell_apart)


def _tell_apart(members: Cmp) -> list[int]:
    """Group each state with the first better-sampled state that no action tells it from."""

    def are_alike(a: int, b: int) -> bool:
        p_values = map(homogeneity_p_value, members[a], members[b])
        return all(p > _DISTINCT_P_VALUE for p in p_values)

    sizes = [sum(sum(row.values()) for row in rows) for rows in members]
    labels = [0] * len(members)
    leaders: list[int] = []
    for state in sorted(range(len(members)), key=lambda state: -sizes[state]):
        labels[state] = next((leader for leader in leaders if are_alike(state, leader)), state)
        if labels[state] == state:
            leaders.append(state)
    return labels

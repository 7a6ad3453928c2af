"""`utree`: the same tree, made to predict one task's values (McCallum; Wolfe and Barto)."""

from collections.abc import Callable

import numpy as np

from oomdp.abstraction.criteria import Targets, ValueDifference
from oomdp.abstraction.features import Features
from oomdp.abstraction.tree import Node, classify
from oomdp.abstraction.tree_model import Schedule, TreeModel
from oomdp.core.domain import Domain

# Value iteration stops once no value changes by this much, or after this many sweeps.
_PRECISION = 1e-3
_MAX_SWEEPS = 500


class UTree(TreeModel):
    """Splits a leaf where that separates the distributions of r + discount * V(next leaf)."""

    def __init__(
        self,
        domain: Domain,
        features: Features,
        discount: float = 0.95,
        schedule: Schedule = Schedule(),  # noqa: B008 (frozen)
    ) -> None:
        self._discount = discount
        super().__init__(domain, features, ValueDifference(), schedule)

    def _targets(self) -> Callable[[Node], Targets]:
        samples, x, x_next = self.exemplars
        rewards = np.array([s.reward for s in samples])
        discounts = np.array([0.0 if s.ended else self._discount**s.duration for s in samples])

        def targets(tree: Node) -> Targets:
            state_leaves, next_leaves = (classify(tree, each, self._states) for each in (x, x_next))
            _, first, action_leaves = np.unique(
                classify(tree, x), return_index=True, return_inverse=True
            )
            counts = np.bincount(action_leaves)
            values = np.zeros(state_leaves.max() + 1)
            for _ in range(_MAX_SWEEPS):
                returns = rewards + discounts * values[next_leaves]
                old, values = values, np.full_like(values, -np.inf)
                q = np.bincount(action_leaves, returns) / counts
                np.maximum.at(values, state_leaves[first], q)
                if np.abs(values - old).max() < _PRECISION:
                    break
            return np.asarray(returns[:, None])

        return targets

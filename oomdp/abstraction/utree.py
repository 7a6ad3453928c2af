"""`utree`: the same tree, made to predict one task's values (McCallum; Wolfe and Barto)."""

from collections.abc import Callable

import numpy as np

from oomdp.abstraction.criteria import Targets, ValueDifference
from oomdp.abstraction.features import Features
from oomdp.abstraction.tree import Node, classify
from oomdp.abstraction.tree_model import Schedule, TreeModel
from oomdp.core.domain import Domain

_PRECISION, _MAX_SWEEPS = 1e-3, 500


class UTree(TreeModel):
    """Splits where a sample's reward, plus the value of its next leaf, is distributed otherwise."""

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
        weights = np.array([0.0 if s.ended else self._discount**s.duration for s in samples])

        def targets(tree: Node) -> Targets:
            here, onward = (classify(tree, each, self._states) for each in (x, x_next))
            _, first, at = np.unique(classify(tree, x), return_index=True, return_inverse=True)
            counts, values = np.bincount(at), np.zeros(here.max() + 1)
            for _ in range(_MAX_SWEEPS):
                returns = rewards + weights * values[onward]
                old, values = values, np.full_like(values, -np.inf)
                np.maximum.at(values, here[first], np.bincount(at, returns) / counts)
                if np.abs(values - old).max() < _PRECISION:
                    break
            return np.asarray(returns[:, None])

        return targets

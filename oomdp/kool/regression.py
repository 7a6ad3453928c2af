"""Probabilities of ambiguous effects by linear regression: KWIK-LR, and its sparse form."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from oomdp.kool.partition import Class, Partition

Floats = NDArray[np.float64]
# What a unit of slack costs the linear program, against a unit of weight.
_SLACK_COST = 100.0


class KwikLR:
    """KWIK linear regression (Diuk, Algorithm 12), with a weight for each effect.

    A class of effects is a row x of indicators. It is known once ||Lx|| < `alpha`, where L is
    the inverse of the regularised Gram matrix.

    Every class of a partition gives a row, with target 1 if it was observed and 0 if not. With
    only the observed class, as the dissertation has it, the weights are not probabilities.
    """

    def __init__(self, effects: Sequence[Hashable], alpha: float = 0.1) -> None:
        self.effects = list(effects)
        self._alpha = alpha
        self._gram = np.eye(len(effects))
        self._weighted_targets = np.zeros(len(effects))  # The dissertation's w.
        self._rows: dict[Class, Floats] = {}
        self._inverse: Floats | None = None

    def learn(self, classes: Partition, observed: Class, times: int = 1) -> None:
        rows = np.array([self._rows.setdefault(c, self._indicator(c)) for c in classes])
        self._gram += times * rows.T @ rows
        self._weighted_targets += times * self._rows[observed]
        self._inverse = None

    def predict(self, classes: Partition) -> list[float] | None:
        """The probability of each class, or None for "unknown"."""
        rows = np.array([self._indicator(c) for c in classes])
        if np.linalg.norm(rows @ self._inverse_gram(), axis=1).max() >= self._alpha:
            return None
        return [float(p) for p in _normalised(rows @ self._theta())]

    def probabilities(self) -> dict[Hashable, float]:
        """The best estimate for each effect, known or not."""
        return dict(zip(self.effects, _normalised(self._theta()).tolist()))

    def _theta(self) -> Floats:
        """The weight of each effect, before normalising."""
        return self._inverse_gram() @ self._weighted_targets

    def _inverse_gram(self) -> Floats:
        if self._inverse is None:
            self._inverse = np.linalg.inv(self._gram).astype(np.float64)
        return self._inverse

    def _indicator(self, effects: Class) -> Floats:
        known = self._rows.get(effects)
        return np.array([float(e in effects) for e in self.effects]) if known is None else known


class SkwikLR(KwikLR):
    """Sparse KWIK-LR (Diuk, 6.3.1): the least total weight that predicts as KWIK-LR does.

    Predictions may differ by `epsilon` / 2. The linear program has slack variables, because with
    non-negative weights it is often infeasible without them.
    """

    def __init__(
        self, effects: Sequence[Hashable], alpha: float = 0.1, epsilon: float = 0.1
    ) -> None:
        super().__init__(effects, alpha)
        self._epsilon = epsilon

    def _theta(self) -> Floats:
        from scipy.optimize import linprog  # takes a third of a second to import

        if not self._rows:
            return super()._theta()
        rows = np.array(list(self._rows.values()))
        fitted = rows @ super()._theta()
        # The variables are a weight for each effect, and then a slack for each row.
        slack = -np.eye(len(rows))
        costs = np.r_[np.ones(len(self.effects)), np.full(len(rows), _SLACK_COST / len(rows))]
        bounds = np.r_[fitted, -fitted] + self._epsilon / 2
        solved = linprog(costs, np.block([[rows, slack], [-rows, slack]]), bounds)
        return np.asarray(solved.x[: len(self.effects)])


def _normalised(weights: Floats) -> Floats:
    """The weights as probabilities. They are uniform if no weight is positive."""
    weights = np.maximum(weights, 0)
    total = float(weights.sum())
    if total == 0:
        return np.full(len(weights), 1 / len(weights))
    return weights / total

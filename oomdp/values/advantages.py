"""A rulebook's advantages as arrays, which give each action's value in a scene."""

from collections.abc import Iterable, Sequence

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, compiled, record_type
from oomdp.dynamics.rulebook import Advantage
from oomdp.dynamics.rulebook.common import Button
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.feature_tests import parse_test
from oomdp.values.features import feature_names, features

_TEST = record_type(advantage=np.int64, column=np.int64, low=float, high=float)


def actions_pressing(domain: Domain, press: Iterable[Button], alone: bool) -> list[bool]:
    """By action: whether it holds all these buttons, and if `alone`, no other direction."""
    wanted, buttons = set(press), map(domain.pressed, range(len(domain.actions)))
    return [wanted <= held and not (alone and held - wanted - {"fire"}) for held in buttons]


class AdvantageTable:
    """`contributions` is (advantage, action): what each adds to each action, where it holds."""

    def __init__(self, advantages: Sequence[Advantage], domain: Domain) -> None:
        self.advantages, self.domain = advantages, domain
        names = feature_names(domain.classes, domain.relations)
        tests = [
            (index, *parse_test(text, names))
            for index, advantage in enumerate(advantages)
            for text in advantage.when
        ]
        self._tests = np.array(tests, _TEST)
        rows = [
            np.where(actions_pressing(domain, a.press, a.alone), a.value, 0) for a in advantages
        ]
        self.contributions: Array = np.array(rows, float).reshape(-1, len(domain.actions))

    def holding(self, scene: SteeredScene) -> Array:
        """By advantage: whether all its tests pass."""
        row = features(scene, len(self.domain.classes), self.domain.relations)
        return _holding(self._tests, row, len(self.advantages))

    def values(self, scene: SteeredScene) -> Array:
        """By action: the sum of the advantages that hold."""
        return np.asarray(self.holding(scene) @ self.contributions)


@compiled
def _holding(tests: Array, row: Array, count: int) -> Array:
    holds = np.ones(count, np.bool_)
    for test in tests:
        holds[test.advantage] &= test.low <= row[test.column] <= test.high
    return holds

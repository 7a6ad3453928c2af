"""A rulebook's advantages as arrays, which give each action's worth in a scene."""

from collections.abc import Iterable, Sequence

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, compiled
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.rulebook import Advantage, Button
from oomdp.values.features import feature_names, features
from oomdp.values.terms import parse_range


def pressing(domain: Domain, press: Iterable[Button], alone: bool) -> list[bool]:
    """By action: whether it holds all these buttons, and if `alone`, no other direction."""
    wanted, buttons = set(press), map(domain.pressed, range(len(domain.actions)))
    return [wanted <= held and not (alone and held - wanted - {"fire"}) for held in buttons]


class Policy:
    """`shares` has what each of the `advantages` adds to each action, where it holds.

    They have been `trained` for so many ticks, which is None once they are frozen.
    """

    def __init__(
        self, advantages: Sequence[Advantage], domain: Domain, trained: int | None
    ) -> None:
        self.advantages, self.domain, self.trained = advantages, domain, trained
        names = feature_names(domain.classes)
        tests = [(i, *parse_range(t, names)) for i, a in enumerate(advantages) for t in a.when]
        self._tests = np.array(tests, float).reshape(-1, 4)
        shares = [a.worth * np.array(pressing(domain, a.press, a.alone)) for a in advantages]
        self.shares: Array = np.array(shares, float).reshape(-1, len(domain.actions))

    def holding(self, scene: Scene) -> Array:
        """By advantage: whether all its terms hold."""
        return _holding(
            self._tests, features(scene, len(self.domain.classes)), len(self.advantages)
        )

    def worths(self, scene: Scene) -> Array:
        """By action: the sum of the advantages that hold."""
        return np.asarray(self.holding(scene) @ self.shares)


@compiled
def _holding(tests: Array, values: Array, count: int) -> Array:
    holds = np.ones(count, np.bool_)
    for rule, column, low, high in tests:
        holds[int(rule)] &= low <= values[int(column)] <= high
    return holds

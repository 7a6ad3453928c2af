"""The Boolean features of a state and an action on which a tree may split."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.domain import Attribute
from oomdp.core.state import State, Value

_MAX_CACHED = 1 << 14


class Feature(NamedTuple):
    """The feature "some object of class `cls` has all these attribute values"."""

    cls: str
    values: frozenset[tuple[str, Value]]

    def describe(self, linked: bool) -> str:
        tests = [name if v is True else f"{name} = {v}" for name, v in sorted(self.values)]
        return f"some {self.cls} has {' and '.join(tests)}" if linked else f"{self.cls}.{tests[0]}"


class Features:
    """The paper's state features X_S, and then its action features X_A.

    There is a state feature for each attribute and each of its `values`. An action feature is a
    named set of `actions`.

    Objects of a `linked` class are interchangeable. A feature of such a class says that some
    object fits a description. Once one is true, a tree may add an attribute to that description.

    Attributes:
        of_states: The state features.
        names: The name of each feature.
        of_state: Gives the values of the state features, one byte each.
        of_action: Gives the values of the action features, one byte each.
    """

    def __init__(
        self,
        values: Mapping[Attribute, Sequence[Value]],
        actions: Mapping[str, Collection[int]],
        linked: Collection[str] = (),
    ) -> None:
        self.of_states: list[Feature] = []
        for cls in dict.fromkeys(attribute.cls for attribute in values):
            tests = [[(a.name, v) for v in values[a]] for a in values if a.cls == cls]
            longest = len(tests) if cls in linked else 1
            for size in range(1, longest + 1):
                for chosen in combinations(tests, size):
                    self.of_states += [Feature(cls, frozenset(each)) for each in product(*chosen)]
        self.names = (*(f.describe(f.cls in linked) for f in self.of_states), *actions)
        self.attributes, self._actions = tuple(values), tuple(actions.values())
        self._sizes = np.array([len(f.values) for f in self.of_states] + [1] * len(actions))
        # For each feature, those that add further attributes to its description.
        self._refinements = [
            [i for i, g in enumerate(self.of_states) if g.cls == f.cls and g.values > f.values]
            for f in self.of_states
        ]
        self.of_state = lru_cache(_MAX_CACHED)(self._of_state)
        self.of_action = lru_cache(_MAX_CACHED)(self._of_action)

    def depths(self, held: Collection[int]) -> NDArray[np.int64]:
        """How many splits each feature amounts to, at a leaf where those in `held` are true."""
        known = np.zeros_like(self._sizes)
        for feature in held:
            if feature < len(self.of_states):
                longer = self._refinements[feature]
                known[longer] = np.maximum(known[longer], self._sizes[feature])
        return np.asarray(self._sizes - known)

    def _of_state(self, state: State) -> bytes:
        objects: dict[str, list[set[tuple[str, Value]]]] = {}
        for o in state.objects:
            objects.setdefault(o.cls, []).append({("x", o.x), ("y", o.y), *o.attrs})
        return bytes(any(map(values.issubset, objects.get(c, ()))) for c, values in self.of_states)

    def _of_action(self, action: int) -> bytes:
        return bytes(action in members for members in self._actions)

"""The Gymnasium space whose elements are states."""

from typing import Any

from gymnasium import Space

from oomdp.core.state import Obj, State


class StateSpace(Space[State]):
    """States whose objects belong to `classes`, on a screen or grid of this size."""

    def __init__(self, classes: tuple[str, ...], width: int, height: int) -> None:
        super().__init__()
        self.classes, self.width, self.height = classes, width, height

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> State:
        """One object of each class, anywhere."""
        places = self.np_random.integers((self.width, self.height), size=(len(self.classes), 2))
        return State.of(Obj(cls, 0, x, y) for cls, (x, y) in zip(self.classes, places.tolist()))

    def contains(self, x: Any) -> bool:
        return isinstance(x, State) and all(o.cls in self.classes for o in x.objects)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StateSpace) and repr(self) == repr(other)

    def __repr__(self) -> str:
        return f"StateSpace({self.classes}, {self.width}, {self.height})"

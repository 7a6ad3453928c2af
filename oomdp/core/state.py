"""Objects and states: immutable values, equal whenever they describe the same scene."""

from collections.abc import Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.tables import table

Value = bool | int | str
Attributes = tuple[tuple[str, Value], ...]


class Obj(NamedTuple):
    """One object: a class, an identity, a box, and further attributes sorted by name.

    The origin is at the top left, and y grows downwards.
    """

    cls: str
    id: int
    x: int
    y: int
    w: int = 1
    h: int = 1
    attrs: Attributes = ()

    def get(self, attribute: str) -> Value:
        """The value of "x", "y" or one of `attrs`."""
        if attribute == "x":
            return self.x
        return self.y if attribute == "y" else dict(self.attrs)[attribute]

    def set(self, attribute: str, value: Value) -> "Obj":
        """A copy with "x", "y" or one of `attrs` changed."""
        if attribute == "x":
            return self._replace(x=int(value))
        if attribute == "y":
            return self._replace(y=int(value))
        return self._replace(attrs=tuple(sorted({**dict(self.attrs), attribute: value}.items())))


class Terrain(NamedTuple):
    """The background: the colour of the large, still shapes behind the objects, at each pixel.

    `data` has four bytes for each pixel, as `codes` describes. A pixel has no colour if it is
    outside the field of play, or has not been seen yet.
    """

    width: int
    height: int
    data: bytes

    def colour(self, x: int, y: int) -> str | None:
        """The colour at a pixel as "#RRGGBB", or None if it has none or is off the map."""
        inside = 0 <= x < self.width and 0 <= y < self.height
        value = int(self.codes()[y, x]) if inside else 0
        return f"#{value & 0xFFFFFF:06X}" if value else None

    def mask(self, colour: str) -> NDArray[np.bool_]:
        """A (height, width) array that is true where the terrain has this colour."""
        return np.asarray(self.codes() == 0xFF000000 | int(colour.removeprefix("#"), 16))

    def colours(self) -> list[str]:
        return [f"#{value & 0xFFFFFF:06X}" for value in np.unique(self.codes()).tolist() if value]

    def picture(self) -> NDArray[np.uint8]:
        """A (height, width, 3) RGB image, black where there is no colour."""
        return np.stack([(self.codes() >> n).astype(np.uint8) for n in (16, 8, 0)], axis=2)

    def __repr__(self) -> str:
        return f"Terrain({self.width}x{self.height}, {', '.join(self.colours())})"

    def codes(self) -> NDArray[np.uint32]:
        """A (height, width) array of 0xFFRRGGBB, with 0 where there is no colour."""
        return np.frombuffer(self.data, np.uint32).reshape(self.height, self.width)


class State(NamedTuple):
    """The objects at one moment, sorted by class and id. Build one with `State.of`.

    `belief` is a model's estimate of the hidden state: what it has inferred in this episode that
    no single frame shows. Environments leave it empty.

    A state that was observed on a screen also has `velocities`, `meters`, `terrain` and `view`.
    They play no part in equality, so that a prediction can equal the observation that follows.
    """

    objects: tuple[Obj, ...]
    belief: Hashable = None

    @staticmethod
    def of(objects: Iterable[Obj]) -> "State":
        return State(tuple(sorted(objects)))

    @property
    def velocities(self) -> Mapping[tuple[str, int], tuple[float, float]]:
        """Velocities by class and id, in pixels a frame. Scrolling does not count as motion."""
        return MappingProxyType(getattr(self, "_velocities", {}))

    @property
    def meters(self) -> Mapping[str, int]:
        """By class, the length of a bar in pixels or the number of icons, for those on screen."""
        return MappingProxyType(getattr(self, "_meters", {}))

    @property
    def terrain(self) -> Terrain | None:
        return getattr(self, "_terrain", None)

    @property
    def view(self) -> tuple[int, int]:
        """Where the screen's top left corner is in the world. It starts an episode at (0, 0)."""
        return getattr(self, "_view", (0, 0))

    def _repr_html_(self) -> str:
        rows = [(*o[:6], ", ".join(f"{k} = {v}" for k, v in o.attrs)) for o in self.objects]
        return table(("class", "id", "x", "y", "w", "h", "attributes"), rows)

    def swap(self, changes: Mapping[Obj, Obj]) -> "State":
        """A copy in which each key of `changes` has become its value."""
        return State(tuple([changes.get(o, o) for o in self.objects]), self.belief)

    def all(self, cls: str) -> tuple[Obj, ...]:
        """Every object of class `cls`, in order of id."""
        return tuple(o for o in self.objects if o.cls == cls)

    def first(self, cls: str) -> Obj | None:
        """The object of class `cls` that has the lowest id, or None if there is none."""
        for o in self.objects:
            if o.cls == cls:
                return o
        return None


class Observation(State):
    """A state with what perception measures besides its objects."""

    _velocities: Mapping[tuple[str, int], tuple[float, float]]
    _meters: Mapping[str, int]
    _terrain: Terrain | None
    _view: tuple[int, int]

    def __new__(
        cls,
        objects: tuple[Obj, ...],
        velocities: Mapping[tuple[str, int], tuple[float, float]],
        meters: Mapping[str, int],
        terrain: Terrain | None,
        view: tuple[int, int],
    ) -> "Observation":
        state = super().__new__(cls, objects)
        state._velocities, state._meters = velocities, meters
        state._terrain, state._view = terrain, view
        return state

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.objects, self._velocities, self._meters, self._terrain, self._view

    def __repr__(self) -> str:
        return repr(State(*self))

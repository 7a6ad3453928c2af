"""States as arrays of a fixed shape: a row for each slot, and so many slots for each class."""

from collections.abc import Mapping
from itertools import accumulate, chain
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from oomdp import InputError, State
from oomdp.core.errors import unknown_name

COLUMNS = ("present", "x", "y", "w", "h", "vx", "vy")
MAX_SLOTS_A_CLASS = 10_000

Key = tuple[str, int]  # an object's class and id
_EMPTY, _STILL = (0,) * len(COLUMNS), (0.0, 0.0)


def checked_counts(slots: object, classes: tuple[str, ...]) -> dict[str, int]:
    """Check a user's numbers of slots, and return them by class. One number stands for all."""
    given: Mapping[Any, Any]
    given = slots if isinstance(slots, Mapping) else dict.fromkeys(classes, slots)
    for cls, count in given.items():
        if cls not in classes:
            raise unknown_name("class in slots", str(cls), classes)
        whole = isinstance(count, Integral) and not isinstance(count, bool)
        if not (whole and 0 <= count <= MAX_SLOTS_A_CLASS):
            fix = f"give a whole number from 0 to {MAX_SLOTS_A_CLASS:,}"
            if given is slots:
                raise InputError(f"slots[{cls!r}] is {count!r}; {fix}")
            raise InputError(f"slots is {count!r}; {fix}, or a dict of them by class")
    if len(given) == len(classes) and not any(given.values()):
        raise InputError("slots is 0 for every class; give one of them at least 1")
    return {cls: int(count) for cls, count in given.items()}


class Slots:
    """Gives each object a row of its class, which it keeps for as long as it is in the states."""

    def __init__(self, counts: Mapping[str, int], width: int, height: int) -> None:
        self.counts = dict(counts)
        self.names = tuple(f"{cls}[{i}]" for cls, n in counts.items() for i in range(n))
        # A box may begin outside the screen, when its object is partly out of sight.
        low = 0, -width, -height, 0, 0, -width, -height
        high = 1, width, height, width, height, width, height
        rows = len(self.names), 1
        lows, highs = (np.tile(np.array(row, np.float32), rows) for row in (low, high))
        self.space = Box(lows, highs)
        ends = accumulate(counts.values())
        self._rows_of_class = {
            cls: range(end - n, end) for (cls, n), end in zip(counts.items(), ends)
        }
        self.reset()

    def reset(self) -> None:
        """Empty every slot."""
        self._rows: dict[Key, int] = {}

    def fill(self, state: State) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Assign rows. Returns the array, and the keys of `info` on objects with no slot."""
        keys, velocities = [(o.cls, o.id) for o in state.objects], state.velocities
        left_out = self._assign(keys)
        table: list[tuple[float, ...]] = [_EMPTY] * len(self.names)
        for key, o in zip(keys, state.objects):
            if (row := self._rows.get(key)) is not None:
                table[row] = (1, o.x, o.y, o.w, o.h, *velocities.get(key, _STILL))
        array = np.fromiter(chain.from_iterable(table), np.float32).reshape(-1, len(COLUMNS))
        info = {"overflow": len(left_out), "overflow_classes": tuple(dict.fromkeys(left_out))}
        return array.clip(self.space.low, self.space.high), info

    def _assign(self, keys: list[Key]) -> list[str]:
        """Give rows to the objects that have none. Returns the class of each that finds none."""
        before = self._rows
        rows = self._rows = {key: before[key] for key in keys if key in before}
        if len(rows) == len(keys):
            return []
        taken, just_used = set(rows.values()), set(before.values())
        free: dict[str, list[int]] = {}
        left_out = []
        for key in keys:
            if key in rows:
                continue
            cls, _ = key
            if cls not in free:
                # A row that was just vacated goes last: in a stack of observations, its two
                # objects would look like one that jumped.
                vacant = (row for row in self._rows_of_class.get(cls, ()) if row not in taken)
                free[cls] = sorted(vacant, key=lambda row: (row in just_used, row), reverse=True)
            if free[cls]:
                rows[key] = free[cls].pop()
            else:
                left_out.append(cls)
        return left_out

"""The data types that define an experiment."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

Key = tuple[str, int]
"""An arm's name and a seed."""


class Trial(msgspec.Struct, frozen=True):
    """The result of one seed.

    `value` is the experiment's measure. Each of `extras` becomes a column of the table, and each
    of `curves` a panel of the plot.
    """

    value: float
    extras: dict[str, float] = {}
    curves: dict[str, list[float]] = {}


class Arm(NamedTuple):
    """One agent or condition to compare, which is one row of the table.

    `trial` takes a seed, and must give the same result whenever it gets the same seed.
    `seeds` is how many to run by default. `paper` is a published value to show beside ours.
    """

    trial: Callable[[int], Trial]
    seeds: int
    paper: float | None = None


class Axis(NamedTuple):
    """The x-axis of the curves: a point every `stride` units, and a line every `period` units."""

    label: str = "episode"
    stride: int = 1
    period: int | None = None


class Experiment(NamedTuple):
    """Arms to compare, by name.

    `measure` says in words what a trial's value is. `note` is printed under the table.
    """

    name: str
    measure: str
    arms: Mapping[str, Arm]
    note: str = ""
    axis: Axis = Axis()

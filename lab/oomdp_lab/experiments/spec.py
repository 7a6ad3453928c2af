"""An experiment, as data."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

Key = tuple[str, int]
"""An arm's name and a seed."""


class Trial(msgspec.Struct, frozen=True):
    """One seed's headline `value`, any other measures, and perhaps `curves` by name."""

    value: float
    extras: dict[str, float] = {}
    curves: dict[str, list[float]] = {}


class Arm(NamedTuple):
    """One row of the table. `trial` takes a seed, and must depend on nothing else."""

    trial: Callable[[int], Trial]
    seeds: int
    paper: float | None = None


class Axis(NamedTuple):
    """What curves run along: a point every `stride`, and perhaps a mark every `period`."""

    label: str = "episode"
    stride: int = 1
    period: int | None = None


class Experiment(NamedTuple):
    """`measure` says what a trial's value is. `note` is printed under the table."""

    name: str
    measure: str
    arms: Mapping[str, Arm]
    note: str = ""
    axis: Axis = Axis()

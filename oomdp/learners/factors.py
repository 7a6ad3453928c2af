"""A state as a vector of variables, for the baselines that know nothing of objects."""

from collections.abc import Callable
from typing import NamedTuple

from oomdp.core.state import State

Values = tuple[int, ...]


class Factors(NamedTuple):
    """What factored R-max is given.

    `parents[action][variable]` lists the variables on which its next value depends. `judge` gives
    the reward of a transition, and whether it ends the episode.
    """

    names: tuple[str, ...]
    encode: Callable[[State], Values]
    decode: Callable[[Values], State]
    parents: tuple[tuple[tuple[int, ...], ...], ...]
    judge: Callable[[Values, int, Values], tuple[float, bool]]

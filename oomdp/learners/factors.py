"""A state as a vector of variables, for the baselines that know nothing of objects."""

from collections.abc import Callable
from typing import NamedTuple

from oomdp.core.state import State

Variables = tuple[int, ...]


class Factors(NamedTuple):
    """A factored description of a world, as factored R-max is given it.

    Attributes:
        names: The name of each variable.
        encode: Gives the variables of a state.
        decode: Gives the state that has these variables.
        parents: The dynamic Bayes nets. `parents[action][variable]` lists the variables on which
            that variable's next value depends.
        judge: Gives a transition's reward and whether it ends the episode, from the variables
            before, the action, and the variables after.
    """

    names: tuple[str, ...]
    encode: Callable[[State], Variables]
    decode: Callable[[Variables], State]
    parents: tuple[tuple[tuple[int, ...], ...], ...]
    judge: Callable[[Variables, int, Variables], tuple[float, bool]]

"""What a model can tell a search besides its predictions."""

from collections.abc import Callable
from typing import NamedTuple

from oomdp.core.state import State
from oomdp.core.transition import Vector


class Guidance(NamedTuple):
    """The shipped agent picks its planner by what a model offers here.

    Attributes:
        pace: Gives the player's best speed in a direction, in pixels a tick.
        stochastic: Whether the model expects its likeliest outcome to fail now and then.
        payoff: Gives a heuristic by what is now known to pay: the ticks from a state to a reward.
        simulated: The `Dynamics` that the model is or wraps, whose rules a compiled search can run.
    """

    pace: Callable[[Vector], float] | None = None
    stochastic: bool = False
    simulated: object = None
    payoff: Callable[[], Callable[[State], float]] | None = None

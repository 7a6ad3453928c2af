"""All that the planner reads of the model."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from oomdp import State
from oomdp.core.jit import Array
from oomdp.dynamics.model import Dynamics
from oomdp.dynamics.platformer.engine import PlatformerEngine
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.platformer.simulator.laws import Laws


class PlatformerView(NamedTuple):
    """The model as it is at one decision.

    Attributes:
        laws: The current laws.
        room_map: The current map, which is empty if the rulebook has none.
        belief: What the filter believes now.
        forecast: A function that forecasts the room from that belief, which takes some time.
        try_counts: How often each action has been tried in each area, by `try_slot`.
        steering_ticks: How many ticks of flight have shown whether the stick steers the player.
    """

    laws: Laws
    room_map: RoomMap
    belief: PlatformerBelief
    forecast: Callable[[], RoomForecast]
    try_counts: Array
    steering_ticks: int


def view_of(model: Dynamics, state: State) -> PlatformerView | None:
    """Return the model in a state, or None if it does not take the player to be under gravity."""
    engine, belief = model.engine, model.platformer_belief(state)
    if not isinstance(engine, PlatformerEngine) or belief is None:
        return None
    return PlatformerView(
        laws=engine.laws,
        room_map=engine.rulebook.map or RoomMap(),
        belief=belief,
        forecast=partial(engine.forecast, belief),
        try_counts=engine.evidence.try_counts,
        steering_ticks=engine.evidence.steering_ticks,
    )

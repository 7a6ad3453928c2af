"""The belief of DOORmax and KOOL in a world that moves: how fast each object is going."""

from collections.abc import Hashable
from typing import NamedTuple

from oomdp.core.state import State
from oomdp.core.transition import Vector

Drift = tuple[float, float]
"""How far an object is expected to move in a tick, in pixels."""


class Drifts(NamedTuple):
    """A state's belief while anything but the player moves. A still state has none.

    Attributes:
        per_tick: The drift of each of the state's objects, in their order. The player has none.
        deflected: The ticks since the player was pushed off a free path; 0 once it follows one.
        ticks: How far ahead of the last observation the state is; 0 unless it is predicted.
        in_traffic: Whether any moving object may come within an action's reach of the player.
        steps: In an observed state, each object's latest steps that were alike.
    """

    per_tick: tuple[Drift, ...]
    deflected: int = 0
    ticks: int = 0
    in_traffic: bool = True
    steps: tuple[tuple[Vector, ...], ...] = ()


def drifts_of(state: State) -> tuple[Drift, ...]:
    """The drift of each of the state's objects, or an empty tuple if nothing moves."""
    return state.belief.per_tick if isinstance(state.belief, Drifts) else ()


def is_deflected(state: State) -> bool:
    """Whether the player is `deflected`. That is noticed only among moving objects."""
    return isinstance(state.belief, Drifts) and state.belief.deflected > 0


def undeflected(state: State) -> State:
    """`state` as it would be if the player were in control."""
    if isinstance(state.belief, Drifts) and state.belief.deflected:
        return State(state.objects, state.belief._replace(deflected=0))
    return state


def search_key(state: State) -> Hashable:
    """What tells a search's states apart. Out of traffic, the time does not."""
    belief = state.belief
    if not isinstance(belief, Drifts):
        return state
    still = tuple([o for o, (vx, vy) in zip(state.objects, belief.per_tick) if not (vx or vy)])
    return (still, belief.ticks) if belief.in_traffic else still


def is_as_predicted(predicted: State | None, observed: State | None) -> bool:
    """Whether the states are equal, but for the pixel by which a drift may have been rounded."""
    if predicted is None or observed is None or not drifts_of(predicted):
        return predicted == observed
    if len(predicted.objects) != len(observed.objects):
        return False
    for expected, seen, drift in zip(predicted.objects, observed.objects, drifts_of(predicted)):
        error = max(abs(expected.x - seen.x), abs(expected.y - seen.y))
        if expected.cls != seen.cls or error > (1 if any(drift) else 0):
            return False
    return True

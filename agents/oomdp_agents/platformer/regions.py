"""Boxes of places for the player's feet: where it can touch an object, and where time matters."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, X, Y
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.simulator.world import NEAR_PIXELS, SURE, PhysicsWorld
from oomdp_agents.platformer.task import REGION

_APPROACH_PIXELS = 28  # Time matters this far beside and below what changes: about one jump.
_HEADROOM_PIXELS = 4  # It matters this far above it.
_RIM_PIXELS = 5  # The player can stand this far into the box of a pit, since its own box is wide.
_UNSAFE_CHANCE = 0.3  # No plan ends where something this deadly may appear.


class FeetBox(NamedTuple):
    """The places from `left` to `right`, and from `top` to `bottom`."""

    left: float
    right: float
    top: float
    bottom: float


def touch_boxes(world: PhysicsWorld) -> list[FeetBox]:
    """Return, for each object, the box of all the places from which it can ever be touched."""
    half_width, half_height = world.player_width / 2, world.player_height / 2
    present = world.presence.astype(bool)[..., None]
    middles, reach = world.paths["middle"], world.paths["half_size"] + (half_width, half_height)
    lows = np.where(present, middles - reach, np.inf).min(axis=1).tolist()
    highs = np.where(present, middles + reach, -np.inf).max(axis=1).tolist()
    return [
        FeetBox(low[X], high[X], low[Y] + half_height, high[Y] + half_height)
        for low, high in zip(lows, highs)
    ]


def time_dependent_regions(forecast: RoomForecast, boxes: list[FeetBox], wanted: Array) -> Array:
    """Return a `REGION` round whatever changes and matters, each conveyor, and each unsafe place.

    `boxes` are the objects' `touch_boxes`. An object matters if it has an effect, or is `wanted`.
    """
    world, regions = forecast.world, []
    comes_and_goes = world.presence.min(axis=1) < SURE
    for obj, (table, box) in enumerate(zip(forecast.contact_tables(), boxes)):
        changes = world.moving[obj] or comes_and_goes[obj]
        if changes and (table.has_effect or table.stood_on or wanted[obj]):
            left, right = box.left - _APPROACH_PIXELS, box.right + _APPROACH_PIXELS
            top, bottom = box.top - _HEADROOM_PIXELS, box.bottom + _APPROACH_PIXELS
            regions.append((left, right, top, bottom, False))
        appears_in_place = comes_and_goes[obj] and not world.moving[obj]
        if (table.sinks + table.kills if appears_in_place else table.sinks) > _UNSAFE_CHANCE:
            left, right = box.left + _RIM_PIXELS, box.right - _RIM_PIXELS
            regions.append((left, right, box.top, box.bottom, True))
    for y, left, right, _ in world.conveyors.tolist():
        regions.append((left, right, y - NEAR_PIXELS, y + NEAR_PIXELS, False))
    return np.array(regions, REGION)

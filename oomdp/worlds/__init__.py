"""The papers' small worlds, as Gymnasium envs of objects. Importing this registers them."""

from collections.abc import Callable
from functools import partial

import gymnasium

from oomdp.worlds.blocks import BlocksWorld
from oomdp.worlds.boxes import Boxes
from oomdp.worlds.counter import Counter
from oomdp.worlds.goldmine import Goldmine
from oomdp.worlds.gym_taxi import GymTaxi
from oomdp.worlds.mountain import MountainClimber
from oomdp.worlds.slippery import Maze, StochasticTaxi
from oomdp.worlds.taxi import LARGE, Taxi
from oomdp.worlds.world import World

__all__ = [
    "WORLDS",
    "BlocksWorld",
    "Boxes",
    "Counter",
    "Goldmine",
    "GymTaxi",
    "Maze",
    "MountainClimber",
    "StochasticTaxi",
    "Taxi",
    "World",
]

large_taxi = partial(Taxi, LARGE)
rainy_gym_taxi = partial(GymTaxi, is_rainy=True)

# Gymnasium can write a spec as JSON only if its entry point is a name.
_ENTRY_POINTS = {
    "taxi": "Taxi",
    "taxi-10x10": "large_taxi",
    "goldmine": "Goldmine",
    "taxi-v4": "GymTaxi",
    "taxi-v4-rainy": "rainy_gym_taxi",
    "stochastic-taxi": "StochasticTaxi",
    "mountain-climber": "MountainClimber",
    "maze": "Maze",
    "counter": "Counter",
    "blocks-world": "BlocksWorld",
    "boxes": "Boxes",
}
WORLDS: dict[str, Callable[..., World]] = {
    name: globals()[entry_point] for name, entry_point in _ENTRY_POINTS.items()
}

for _name, _entry_point in _ENTRY_POINTS.items():
    _id = _name.replace("-v4", "-gym").title().replace("-", "").replace("X", "x")
    gymnasium.register(f"oomdp/{_id}-v0", f"{__name__}:{_entry_point}")

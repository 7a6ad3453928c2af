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

WORLDS: dict[str, Callable[..., World]] = {
    "taxi": Taxi,
    "taxi-10x10": partial(Taxi, LARGE),
    "goldmine": Goldmine,
    "taxi-v4": GymTaxi,
    "taxi-v4-rainy": partial(GymTaxi, is_rainy=True),
    "stochastic-taxi": StochasticTaxi,
    "mountain-climber": MountainClimber,
    "maze": Maze,
    "counter": Counter,
    "blocks-world": BlocksWorld,
    "boxes": Boxes,
}

for _name, _make in WORLDS.items():
    _id = _name.replace("-v4", "-gym").title().replace("-", "").replace("X", "x")
    gymnasium.register(f"oomdp/{_id}-v0", _make)

"""The beam search as a planner: when it searches, and when it plays at random instead."""

from functools import lru_cache
from itertools import chain, repeat
from random import Random
from typing import NamedTuple

import numpy as np

from oomdp import Model, State
from oomdp.config import Config
from oomdp.core.jit import Array, X, Y
from oomdp.dynamics.model import dynamics_of
from oomdp.dynamics.screen import axis_of
from oomdp.dynamics.steered.forecast import Forecast
from oomdp_agents.beam.problem import problem
from oomdp_agents.beam.search import ANY_MOVE, beam_search
from oomdp_agents.beam.utilities import RewardScale, departure_losses
from oomdp_agents.exploration import babble
from oomdp_agents.planner import Plan, Step

# The ticks for which the first depths hold their moves. All later depths hold theirs for 4.
_HOLDS_1D = 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3
_HOLDS_2D = 1, 1, 1, 2, 2, 2, 3
# The game may be waiting for a button if nothing has moved for this long,
_WAITING_TICKS = 8
# or if no reward or death has come for this long.
_STUCK_TICKS = 600
# In training, the chance of taking any action that seems to do the same, in case it does not.
_ALIKE_CHANCE = 0.2
# A random action must have a plan after it that is survived with more than this chance.
_SAFE = 0.7
_EARLY_TURN_TICKS = 2


class BeamPlan(NamedTuple):
    """A plan's move at each tick, its value, and its chance of losing no life."""

    moves: list[int]
    value: float
    survival: float


class BeamSearch:
    """A `Planner` for a steered player. It searches some 25 ticks ahead before every action."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = (config or Config()).beam
        self._scale: RewardScale | None = None

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        forecast = dynamics_of(model).forecast(state)
        if random_plan := self._random_plan(forecast, rng, optimistic):
            return random_plan
        first, *later = moves = self.search(forecast, optimistic).moves
        if self._config.early_turns:
            first = _early_turn(forecast, moves)
        actions = forecast.tables.actions
        action = actions[first][0]
        if optimistic and rng.random() < _ALIKE_CHANCE:
            action = rng.choice(actions[first])
        # No step has an expected state, so the agent plans again after the first.
        return Plan((Step(action), *(Step(actions[move][0]) for move in later)))

    def search(self, forecast: Forecast, exploring: bool, first_move: int = ANY_MOVE) -> BeamPlan:
        """The best plan, or the best that starts with `first_move`."""
        config = self._config
        if all(forecast.tables.speed):
            holds = _holds(_HOLDS_2D, config.horizon_2d)
        else:
            holds = _holds(_HOLDS_1D, config.horizon_1d)
        world, objective = problem(forecast, self._scale_of(forecast), config, exploring)
        moves, value, survival = beam_search(
            world, objective, forecast.player(), forecast.flying, holds, config.width, first_move
        )
        return BeamPlan(np.repeat(moves, holds).tolist(), value, survival)

    def _scale_of(self, forecast: Forecast) -> RewardScale:
        if self._scale is None or self._scale.book is not forecast.tables.book:
            self._scale = RewardScale(forecast.tables.book)
        return self._scale

    def _random_plan(self, forecast: Forecast, rng: Random, exploring: bool) -> Plan | None:
        """A random action if the model has nothing to go on, or it is time to explore."""
        config, scene, book = self._config, forecast.scene, forecast.tables.book
        names = forecast.tables.domain.actions
        untried = [action for action, name in enumerate(names) if name not in book.body.ticks]
        is_warmup = exploring and book.body.count < config.warmup_ticks
        if is_warmup or (untried and (exploring or not book.moves)):
            action = babble(scene.action, untried, len(names), rng)
            return _at_random(action, "it has yet to learn what the actions do")
        if not scene.in_sight:
            return _at_random(rng.randrange(len(names)), "the player is out of sight")
        is_waiting = config.unstick and scene.ticks_since_motion > _WAITING_TICKS
        is_prodding = scene.tick % 4 == 0 and (is_waiting or self._is_stuck(forecast))
        if is_prodding or (exploring and rng.random() < config.epsilon):
            action = rng.randrange(len(names))
            move = forecast.tables.move_of[action]
            if is_waiting:
                return _at_random(action, "nothing moves, so the game may be waiting for a button")
            if self.search(forecast, exploring, move).survival > _SAFE:
                stuck = "no reward has come for a long time, so it tries something safe"
                return _at_random(action, stuck if is_prodding else "it is exploring")
        return None

    def _is_stuck(self, forecast: Forecast) -> bool:
        """Whether nothing has happened for long, and there is nothing that must be stopped."""
        if not self._config.unstick or forecast.scene.ticks_since_reward <= _STUCK_TICKS:
            return False
        return not departure_losses(forecast, self._scale_of(forecast), self._config).any()


def _at_random(action: int, cause: str) -> Plan:
    return Plan((Step(action),), reason=f"it chose at random, because {cause}")


@lru_cache
def _holds(first_holds: tuple[int, ...], horizon: int) -> Array:
    """The ticks of each depth of the search, which add up to `horizon`."""
    holds, upcoming = list[int](), chain(first_holds, repeat(4))
    while sum(holds) < horizon:
        holds.append(min(next(upcoming), horizon - sum(holds)))
    return np.array(holds)


def _early_turn(forecast: Forecast, moves: list[int]) -> int:
    """The plan's first move, or a turn that soon follows it, if pressing that early does the same.

    It does while the player glides on along a wall. A press that comes late misses the opening.
    """
    laws, scene = forecast.tables.move_laws, forecast.scene
    glide, push = scene.body["glide"].tolist(), laws[moves[0]].push
    along = Y if abs(glide[Y]) > abs(glide[X]) else X
    goes_on = glide[along] and push[along] * glide[along] >= 0 and not push[1 - along]
    if goes_on:
        for move in moves[1 : 1 + _EARLY_TURN_TICKS]:
            edges = scene.edges_towards(laws[move].push)
            if len(edges) == 1 and axis_of(edges[0][0]) != along and forecast.walls[edges[0]]:
                return move
    return moves[0]

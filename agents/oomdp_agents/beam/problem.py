"""Setting one search its problem: the world that it simulates, and the objective that it scores."""

from functools import lru_cache

import numpy as np

from oomdp.config.beam import BeamConfig
from oomdp.core.jit import Array, X
from oomdp.dynamics.screen import CELL_PIXELS, CELLS, SIDES, axis_of, cell
from oomdp.dynamics.steered.forecast import TICKS, Forecast
from oomdp.dynamics.steered.simulator import Objects, SteeredWorld
from oomdp.dynamics.steered.tables import HIT, Tables
from oomdp.dynamics.steered.terms import GEOMETRIES, HEAD_ON, MOTIONLESS_TICKS
from oomdp_agents.beam.field import Prizes, value_field
from oomdp_agents.beam.objective import MAX_OBJECTS, Objective
from oomdp_agents.beam.utilities import RewardScale, Utilities, utilities

# A place that kills less often than this only shares the credit for an unexplained death.
DEADLY_PLACE = 0.25
# The bonus for trying a way out of a maze's known cell.
_MAZE_BONUS = 0.2
# The player makes for a refill while the meter still has this much time to spare.
_REFILL_MARGIN_TICKS = 50
# A shot that hits something worth hitting is taken to be stopped by it with at least this chance.
_LEAST_STOP_CHANCE = 0.8
# In a crowd, what has moved within this time counts as four times nearer.
_ACTIVE_TICKS = 8
_SLOWEST_SPEED = 0.1
# The head-on geometry of each case of the relations.
_HEAD_ON = slice(HEAD_ON, None, GEOMETRIES)


def problem(
    forecast: Forecast, scale: RewardScale, config: BeamConfig, exploring: bool
) -> tuple[SteeredWorld, Objective]:
    tables, walls = forecast.tables, forecast.walls
    found = utilities(forecast, scale, config, exploring)
    rewards, edge_values = _place_values(tables, scale, config.life_cost, exploring)
    if exploring and tables.book.body.maze:
        walls = walls & ~tables.untried
    exit_values, side_values = _side_values(forecast, scale, config, exploring)
    field = np.zeros((CELLS, CELLS))
    if config.value_field:
        field = _field(forecast, found, rewards, side_values, walls, config)
    rows, objects = _objects(forecast, found, config)
    objective = Objective(
        utilities=Utilities(*(each[rows] for each in found)),
        edge_values=edge_values,
        exit_values=exit_values,
        field=field,
        meter_kills=forecast.meter.kills,
        life_cost=config.life_cost,
        discounts=config.discount ** np.arange(TICKS + 1.0),
    )
    step_error = float(tables.book.body.error) if config.margins else 0.0
    return forecast.world(objects, walls, step_error), objective


@lru_cache(2)
def _place_values(
    tables: Tables, scale: RewardScale, life_cost: float, exploring: bool
) -> tuple[Array, Array]:
    """(side, column, row): the value of leaving a cell, without the risk of death and with it."""
    rewards = scale.value(tables.place_rewards)
    if exploring and tables.book.body.maze:
        rewards = rewards + _MAZE_BONUS * tables.untried
    kills = np.where(tables.place_kills > DEADLY_PLACE, tables.place_kills, 0)
    return rewards, rewards - life_cost * kills


def _objects(forecast: Forecast, found: Utilities, config: BeamConfig) -> tuple[Array, Objects]:
    """The paths of the objects that matter, and the forecast's row for each path."""
    stops = forecast.effects["stops"][HIT, :, HEAD_ON]
    touchable = np.asarray(np.hstack([found.touch, found.kills, found.stuns]).any(axis=1))
    shootable = (found.hit != 0) | (stops != 0)
    rows = np.flatnonzero(touchable | shootable)
    if len(rows) > MAX_OBJECTS:
        tracks = forecast.tracks
        distances = np.abs(tracks["middle"][rows] - forecast.scene.box.middle).sum(axis=1)
        distances[tracks["ticks_at_rest"][rows] < _ACTIVE_TICKS] /= 4
        rows = rows[np.argsort(distances, kind="stable")[:MAX_OBJECTS]]
    rows, paths, chances = (each[:MAX_OBJECTS] for each in forecast.branches(rows))
    stops = np.where(found.hit > 0, np.maximum(stops, _LEAST_STOP_CHANCE), stops)
    return rows, Objects(
        paths=paths,
        chances=chances,
        touchable=np.flatnonzero(touchable[rows]),
        shootable=shootable[rows],
        stop_chances=stops[rows],
        hop_checked=(found.kills[rows, _HEAD_ON].max(axis=1) > 0.5) & config.margins,
    )


def _side_values(
    forecast: Forecast, scale: RewardScale, config: BeamConfig, exploring: bool
) -> tuple[Array, Array]:
    """By side: the value of leaving that way, and the value of making for that end of the range."""
    tables, meter = forecast.tables, forecast.meter
    exit_values, side_values = np.zeros((2, len(SIDES)))
    for side, rule in enumerate(tables.exits):
        if rule:
            exit_values[side] = scale.value(np.array(rule.reward)) - config.life_cost * rule.kills
    if exploring and not tables.knows_a_reward:
        side_values[[side not in tables.book.body.firm for side in SIDES]] = config.frontier_bonus
    if (side := meter.refill_side) >= 0:
        distance = abs(forecast.limits[side] - forecast.scene.middle[axis_of(side)])
        ticks = distance / max(tables.speed[axis_of(side)], 1) + _REFILL_MARGIN_TICKS
        if meter.room < ticks * meter.per_tick:
            exit_values[side], side_values[side] = 0, config.life_cost * meter.kills
    return exit_values, side_values


def _field(
    forecast: Forecast,
    found: Utilities,
    edge_rewards: Array,
    side_values: Array,
    walls: Array,
    config: BeamConfig,
) -> Array:
    edges = edge_rewards.copy()
    for side in np.flatnonzero(side_values).tolist():
        line = cell(forecast.limits[side])
        if axis_of(side) == X:
            edges[side, line, :] += side_values[side]
        else:
            edges[side, :, line] += side_values[side]
    tracks = forecast.tracks
    # An object draws the player if any case pays, and the search then finds the way to meet it.
    values = (found.touch[:, _HEAD_ON] - config.life_cost * found.kills[:, _HEAD_ON]).max(axis=1)
    # What follows a maze's corridors cannot leave, as what goes straight will.
    lasting = tracks["ticks_at_rest"] >= MOTIONLESS_TICKS
    lasting[list(forecast.routes)] = True
    lasting &= values > 0
    reaches = (tracks["size"][lasting] + forecast.scene.box.size) / 2 - 1
    prizes = Prizes(tracks["middle"][lasting], reaches, values[lasting])
    speed = np.array(forecast.tables.speed)
    ticks_a_cell = CELL_PIXELS / np.maximum(speed, _SLOWEST_SPEED)
    decay = np.where(speed > 0, config.discount**ticks_a_cell, 0)
    return value_field(edges, prizes, walls, forecast.limits, decay)

"""The planner: from a forecast and what is wanted to the next action."""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from oomdp import InputError, Model, State
from oomdp.core.jit import Array
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.forecast import TICKS, Forecast
from oomdp.dynamics.rulebook import CELL_PIXELS, SIDES
from oomdp.dynamics.simulator import BODY, GLIDING, cell
from oomdp.dynamics.tables import PUSH, REWARD
from oomdp.dynamics.terms import GEOMETRIES
from oomdp_agents.beam import search as beam
from oomdp_agents.beam.field import value_field
from oomdp_agents.beam.wants import Stakes, Wants
from oomdp_agents.planner import Plan, Step

# The ticks for which each level of the search holds its move: along a line, and in a plane.
_HOLDS = np.array([1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 4]), np.array([1, 1, 1, 2, 2, 2, 3, 4, 4])
# When nothing has moved for this long, or nothing has happened for that long, the game may be
# waiting for a button.
_WAITING_TICKS, _STUCK_TICKS = 8, 600
_BABBLING_TICKS, _HOLD_CHANCE, _RANDOM_CHANCE = 400, 0.6, 0.01
_OTHER_CHANCE = 0.2
_SAFE = 0.7  # the least chance of living through an action that is taken at random
_EARLY_TURN_TICKS = 2
# A place that kills less often than this only shares the blame for an unexplained death.
DEADLY_PLACE = 0.25
_REFILL_MARGIN_TICKS = 50


class Found(NamedTuple):
    """A plan's move at each tick, its worth, and the chance of living through it."""

    moves: list[int]
    worth: float
    survival: float


@dataclass(frozen=True)
class RecedingHorizon:
    """Searches some 25 ticks ahead with a beam of `width` plans, and takes the first action."""

    wants: Wants = field(default_factory=Wants)
    width: int = 32

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        simulated = model.guidance().simulated
        if simulated is None:
            raise InputError("this planner needs a model that forecasts, such as dynamics")
        forecast = simulated.forecast(state)
        action = self._at_random(forecast, rng, optimistic)
        if action is not None:
            return Plan((Step(action),))
        moves = self.search(forecast, optimistic).moves
        alike, *later = (forecast.tables.actions[m] for m in [_first(forecast, moves), *moves[1:]])
        # In training, actions that seem the same take turns, in case they are not.
        action = rng.choice(alike) if optimistic and rng.random() < _OTHER_CHANCE else alike[0]
        # No step has an expected state, so the agent plans again after the first.
        return Plan((Step(action), *(Step(actions[0]) for actions in later)))

    def search(self, forecast: Forecast, optimistic: bool, only: int = -1) -> Found:
        """The best plan, or the best that begins with the move `only`."""
        tables = forecast.tables
        root = np.zeros(beam.NODE)
        root[:BODY], root[beam.ALIVE], root[beam.ROOM] = forecast.body, 1, forecast.meter.room
        holds = _HOLDS[bool(tables.speed.all())]
        problem = self._problem(forecast, optimistic)
        moves, node = beam.search(problem, root, forecast.flying, holds, self.width, only)
        return Found(np.repeat(moves, holds).tolist(), node.item(beam.SCORE), node.item(beam.ALIVE))

    def _at_random(self, forecast: Forecast, rng: Random, optimistic: bool) -> int | None:
        """An action where the model has nothing to go on; else None."""
        scene, domain, book = forecast.scene, forecast.tables.domain, forecast.tables.book
        unknown = [a for a, name in enumerate(domain.actions) if name not in book.body.ticks]
        babbling = optimistic and book.body.count < _BABBLING_TICKS
        if (unknown and (optimistic or not book.moves)) or babbling:
            if scene.action >= 0 and rng.random() < _HOLD_CHANCE:
                return scene.action
            return rng.choice(
                unknown if unknown and rng.random() < 0.5 else range(len(domain.actions))
            )
        stuck = scene.dry > _STUCK_TICKS and not self.wants.losses(forecast).any()
        waiting = scene.calm > _WAITING_TICKS or stuck
        if not scene.in_sight:
            return rng.randrange(len(domain.actions))
        if (waiting and scene.tick % 4 == 0) or (optimistic and rng.random() < _RANDOM_CHANCE):
            action = rng.randrange(len(domain.actions))
            only = int(forecast.tables.move_of[action])
            if (
                scene.calm > _WAITING_TICKS
                or self.search(forecast, optimistic, only).survival > _SAFE
            ):
                return action
        return None

    def _problem(self, forecast: Forecast, optimistic: bool) -> beam.Problem:
        tables, scene, wants = forecast.tables, forecast.scene, self.wants
        stakes, box = wants.stakes(forecast, optimistic), scene.box
        walls, pays = forecast.walls, tables.pays
        pays = wants.worth(pays, tables.book) if pays.any() else pays
        if optimistic and tables.book.body.maze:
            walls, pays = walls & ~tables.untried, pays + wants.opening * tables.untried
        borders, edges = self._borders(forecast, optimistic), pays.copy()
        for side in np.flatnonzero(borders[:, 2]):
            line = cell(forecast.limits[side])
            edges[(side, line) if side < 2 else (side, slice(None), line)] += borders[side, 2]
        felt = np.asarray(np.hstack([stakes.gains, stakes.kills, stakes.stuns]).any(axis=1))
        rows = np.flatnonzero(felt | (stakes.bounty != 0) | (stakes.stops != 0))
        if len(rows) > beam.MAX_OBJECTS:
            tracks = forecast.tracks[rows]
            apart = np.abs(tracks[:, tr.X : tr.Y + 1] - box[:2]).sum(axis=1)
            apart /= 1 + 3 * (tracks[:, tr.RESTED] < 8)
            rows = rows[np.argsort(apart, kind="stable")[: beam.MAX_OBJECTS]]
        rows, paths, chances = (each[: beam.MAX_OBJECTS] for each in forecast.branches(rows))
        return beam.Problem(
            tables.moves,
            tables.shots,
            walls,
            forecast.limits,
            paths,
            chances,
            np.flatnonzero(felt[rows]),
            Stakes(*(each[rows] for each in stakes)),
            pays - wants.life * tables.kills * (tables.kills > DEADLY_PLACE),
            borders,
            self._field(forecast, stakes, edges, walls),
            forecast.meter[:4],
            (box[2] / 2, box[3] / 2),
            float(tables.book.body.error),
            wants.life,
            wants.discount ** np.arange(TICKS + 1.0),
        )

    def _borders(self, forecast: Forecast, optimistic: bool) -> Array:
        """By side: a place, the worth of passing it, and the worth of making for that side."""
        tables, meter, borders = forecast.tables, forecast.meter, np.zeros((len(SIDES), 3))
        at, rewards, kills = tables.borders.T
        if tables.borders.any():
            borders[:, 0] = at
            borders[:, 1] = self.wants.worth(rewards, tables.book) - self.wants.life * kills
        if optimistic and not (tables.pays.any() or tables.rules[:, REWARD].any()):
            borders[:, 2] = [self.wants.way * (side not in tables.book.body.firm) for side in SIDES]
        if (side := meter.refills) >= 0:
            way = abs(forecast.limits[side] - forecast.scene.body[side // 2])
            ticks = way / max(tables.speed[side // 2], 1) + _REFILL_MARGIN_TICKS
            if meter.room < ticks * meter.per_tick:
                borders[side, 1:] = 0, self.wants.life * meter.kills
        return borders

    def _field(self, forecast: Forecast, stakes: Stakes, edges: Array, walls: Array) -> Array:
        middle, tracks, speed = GEOMETRIES // 2, forecast.tracks, forecast.tables.speed
        worths = stakes.gains[:, middle] - self.wants.life * stakes.kills[:, middle]
        # What keeps to a maze's ways cannot leave, as what goes straight will.
        lasting = tracks[:, tr.RESTED] >= 3
        lasting[list(forecast.routes)] = True
        lasting &= worths > 0
        reach = (tracks[lasting, tr.W : tr.H + 1] + forecast.scene.box[2:]) / 2 - 1
        prizes = np.column_stack([tracks[lasting, tr.X : tr.Y + 1], reach, worths[lasting]])
        decay = (speed > 0) * self.wants.discount ** (CELL_PIXELS / np.maximum(speed, 0.1))
        return value_field(edges, prizes, walls, forecast.limits, decay)


def _first(forecast: Forecast, moves: list[int]) -> int:
    """The plan's first move, or the turn that soon follows it, if pushing early does the same.

    It does where he glides on along a wall. A push that comes late misses the opening.
    """
    laws, scene = forecast.tables.moves, forecast.scene
    step = scene.body[GLIDING : GLIDING + 2]
    axis, push = int(abs(step[1]) > abs(step[0])), laws[moves[0], PUSH : PUSH + 2]
    if step[axis] and push[axis] * step[axis] >= 0 and not push[1 - axis]:
        for move in moves[1 : 1 + _EARLY_TURN_TICKS]:
            edges = scene.edges(tuple(laws[move, PUSH : PUSH + 2]))
            if len(edges) == 1 and edges[0][0] // 2 != axis and forecast.walls[edges[0]]:
                return move
    return moves[0]

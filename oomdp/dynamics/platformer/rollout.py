"""Prediction: running one sequence of actions through a forecast, as states and outcomes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from oomdp.core.jit import Record, X, Y
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.simulator.body import (
    BODY,
    CARRIED,
    NONE,
    UNCONTROLLED,
    clear_stakes,
    position,
)
from oomdp.dynamics.platformer.simulator.geometry import last_tick, nearest_object
from oomdp.dynamics.platformer.simulator.step import run_action, run_tick
from oomdp.dynamics.platformer.simulator.world import ABSENT, PhysicsWorld
from oomdp.dynamics.platformer.tracked import nearest_id


class PlatformerRollout(NamedTuple):
    """The platformer's `Simulator`: a predicted point in a `forecast`.

    Attributes:
        forecast: What the objects will do.
        body_fields: The fields of the player's body, with the effects of the last action.
        tick: How far into the forecast it is.
        duration: How many ticks the last action took.
    """

    forecast: RoomForecast
    body_fields: tuple[Any, ...]
    tick: int = 0
    duration: int = 0

    @staticmethod
    def start(forecast: RoomForecast) -> "PlatformerRollout":
        """Return the point before any action."""
        return PlatformerRollout(forecast, forecast.body.item())

    @property
    def body(self) -> Record:
        """A new copy of the player's body."""
        return np.array([self.body_fields], BODY)[0]

    @property
    def world(self) -> PhysicsWorld:
        """The forecast as it is. Only a search leaves room for its errors and its forks."""
        world = self.forecast.world
        presence = world.presence.copy()
        presence[self.forecast.real_objects :] = ABSENT
        return world._replace(path_errors=np.zeros_like(world.path_errors), presence=presence)

    @property
    def known(self) -> bool:
        """Whether the last action met only laws and rules that rest on samples."""
        body = self.body
        guessed = body["guessed"] or body["guessed_risk"] or body["out_of_range"]
        return self.forecast.settled and not guessed

    def step(self, action: int) -> "PlatformerRollout | None":
        """Take an action. Return None if it is untried, or if there is no control or forecast."""
        body, world = self.body, self.world
        if body["mode"] == UNCONTROLLED or self.tick >= self.forecast.last_trusted_tick:
            return None
        clear_stakes(body)
        body["discovered"], body["exit_side"] = 0, 0
        body["exited"], body["out_of_range"] = False, False
        tick = self.tick + run_action(world, body, action, self.tick)
        while world.actions_run_on and _is_carried_down(world, body, tick):
            run_tick(world, body, action, False, tick)
            tick += 1
        if body["mode"] == UNCONTROLLED and not (body["known_risk"] or body["guessed_risk"]):
            return None
        return PlatformerRollout(self.forecast, body.item(), tick, tick - self.tick)

    def path(self, action: int) -> Path:
        """Return the player's displacement from here, after each tick of an action."""
        end = self.step(action)
        if end is None:
            return ()
        body, world, displacements = self.body, self.world, []
        x0, y0 = position(body)
        for tick in range(self.tick, end.tick):
            run_tick(world, body, action, tick == self.tick, tick)
            displacements.append((round(body["x"] - x0), round(body["y"] - y0)))
        return tuple(displacements)

    def outcomes(self) -> Outcomes:
        """Return those of the last action: living, and dying."""
        body = self.body
        survival = float((1 - body["known_risk"]) * (1 - body["guessed_risk"]))
        lives = Outcome(
            state=State(tuple(sorted(self._objects(body))), self),
            reward=float(body["gain"] - body["loss"]),
            ended=bool(body["exited"]),
            duration=self.duration,
            probability=survival,
            final=bool(
                self.tick >= self.forecast.last_trusted_tick or body["mode"] == UNCONTROLLED
            ),
        )
        dies = lives._replace(ended=True, died=True, probability=1 - survival)
        return tuple(outcome for outcome in (lives, dies) if outcome.probability > 0)

    def _objects(self, body: Record) -> Iterator[Obj]:
        world, scene = self.world, self.forecast.belief.scene
        tick = min(self.tick, self.forecast.last_trusted_tick)
        if player := scene.player:
            yield player._replace(x=round(body["x"] - player.w / 2), y=round(body["y"] - player.h))
        for obj, (cls, _) in enumerate(self.forecast.kinds):
            if world.presence[obj, tick] and not body["collected"] >> obj & 1:
                box = world.paths[obj, tick]
                corner, size = box["middle"] - box["half_size"], 2 * box["half_size"]
                yield Obj(cls, self._id(obj), *map(round, [*corner.tolist(), *size.tolist()]))

    def _id(self, obj: int) -> int:
        """Return an object's id. In a cycle it is that of the nearest seen of its class, or -1."""
        world, scene = self.forecast.world, self.forecast.belief.scene
        if (row := self.forecast.track_rows[obj]) != NONE:
            return int(scene.tracks[row]["id"])
        found = nearest_id(scene, world.classes[obj], world.paths["middle"][obj, 0, X])
        return NONE if found is None else found


def _is_carried_down(world: PhysicsWorld, body: Record, tick: int) -> bool:
    """Say whether the player's carrier has just gone down, which prolongs an action as a fall does.

    A search need not know of this: it has only fewer choices then, and it plans again.
    """
    if body["mode"] != CARRIED or tick >= last_tick(world):
        return False
    carrier = nearest_object(world, body["holder"], tick, *position(body))
    heights = world.paths["middle"][..., Y]
    return bool(carrier != NONE and heights[carrier, tick] > heights[carrier, tick - 1])

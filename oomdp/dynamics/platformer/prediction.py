"""One course of actions through an outlook, for a player under gravity."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.outlook import TICKS, Outlook


class Passage(NamedTuple):
    """The player's `body` at `tick` of an outlook, with what the last action has brought."""

    outlook: Outlook
    body: tuple[float, ...]
    tick: int = 0

    @staticmethod
    def start(outlook: Outlook) -> "Passage":
        return Passage(outlook, tuple(outlook.body.tolist()))

    @property
    def world(self) -> wd.World:
        """A search leaves room for errors of the forecast, and a prediction takes it as it is."""
        return self.outlook.world._replace(errors=np.zeros_like(self.outlook.world.errors))

    @property
    def known(self) -> bool:
        """Whether the last action has met only laws and rules that rest on samples."""
        untried = self.body[wd.DOUBT] or self.body[wd.GUESS] or self.body[wd.BEYOND]
        return self.outlook.settled and not untried

    def after(self, action: int) -> "Passage | None":
        """None if he is not in control, or the action has never been tried."""
        body = np.array(self.body)
        if body[wd.MODE] == wd.HELPLESS or self.tick >= TICKS:
            return None
        body[wd.RISK : wd.PAID] = body[wd.MET : wd.LURED] = 0
        world = self.world
        ticks = physics.act(world, body, action, self.tick)
        while (
            world.runs_on
            and body[wd.MODE] == wd.CARRIED
            and _descends(world, body, self.tick + ticks)
        ):
            physics.step(world, body, action, False, self.tick + ticks)
            ticks += 1
        if body[wd.MODE] == wd.HELPLESS and not (body[wd.RISK] or body[wd.GUESS]):
            return None
        return Passage(self.outlook, tuple(body.tolist()), self.tick + ticks)

    def path(self, action: int) -> Path:
        """Where each tick of an action takes him, from here."""
        body, after, places = np.array(self.body), self.after(action), []
        for tick in range(self.tick, after.tick if after else 0):
            physics.step(self.world, body, action, tick == self.tick, tick)
            places.append(tuple(round(body[axis] - self.body[axis]) for axis in (wd.X, wd.Y)))
        return tuple((x, y) for x, y in places)

    def outcomes(self, ticks: int) -> Outcomes:
        """Of the last action, which took so long: living, with the mean reward, and dying."""
        body = self.body
        alive = (1 - body[wd.RISK]) * (1 - body[wd.GUESS])
        state, reward = State(tuple(sorted(self._objects())), self), body[wd.GAIN] - body[wd.LOSS]
        final = self.tick >= TICKS or body[wd.MODE] == wd.HELPLESS
        lives = Outcome(state, reward, bool(body[wd.EXIT]), ticks, alive, final=final)
        dies = lives._replace(ended=True, died=True, probability=1 - alive)
        return tuple(outcome for outcome in (lives, dies) if outcome.probability > 0)

    def _objects(self) -> Iterator[Obj]:
        """What follows a cycle has the number of the nearest of its class that was seen, or -1."""
        outlook, tick = self.outlook, min(self.tick, TICKS)
        world, tracks = outlook.world, outlook.scene.tracks
        if player := outlook.scene.player:
            x, y = self.body[wd.X] - player.w / 2, self.body[wd.Y] - player.h
            yield player._replace(x=round(x), y=round(y))
        for i, ((cls, _), row) in enumerate(zip(outlook.kinds, outlook.rows)):
            if not world.present[i, tick] or int(self.body[wd.PAID]) >> i & 1:
                continue
            x, y, half_w, half_h = world.paths[i, tick, :4].tolist()
            alike = np.flatnonzero(tracks[:, tr.CLS] == world.classes[i])
            if row < 0 and len(alike):
                row = alike[np.abs(tracks[alike, tr.X] - world.paths[i, 0, 0]).argmin()]
            number = int(tracks[row, tr.KEY]) % tr.IDS if row >= 0 else -1
            yield Obj(cls, number, *map(round, (x - half_w, y - half_h, 2 * half_w, 2 * half_h)))


def _descends(w: wd.World, body: Array, tick: int) -> bool:
    """Whether his carrier has just gone down, which prolongs an action as a fall does.

    A search need not know, since it has only fewer choices then, and plans again.
    """
    row = wd.nearest(w, body[wd.HOLDER], min(tick, TICKS), body[wd.X], body[wd.Y])
    return bool(row >= 0 and tick < TICKS and w.paths[row, tick, 1] > w.paths[row, tick - 1, 1])

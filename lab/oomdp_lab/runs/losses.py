"""The lives and points that an episode loses, each with its place and its likely cause."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace

from oomdp import State, Tick
from oomdp.core.relations import relation
from oomdp_lab.runs.causes import Cause, cause_in, credited_cause, middle

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics

HISTORY_TICKS = 100
# A game may take a life up to this many ticks after the contact that caused it.
_DEATH_DELAY_TICKS = 48
# Points that are lost at most this many ticks apart are one loss.
_SAME_LOSS_TICKS = 3
# That is, unless they are this many times as large or as small as the first tick of that loss.
_OTHER_LOSS_RATIO = 10
# The platformer gives the credit for a fall when it has ended, at most this long after its cost.
_LATE_CREDIT_TICKS = 16


class Loss(msgspec.Struct, frozen=True):
    """A lost life, or points lost in one go. Runs before format 5 have no fields after `room`.

    Attributes:
        screen: The episode's count of screens crossed.
        x, y: The top left pixel of the player, where it was last seen; None if it was not.
        on: The classes that the player had last overlapped, before a death.
        room: The room's name on the agent's map, or None if the agent did not know it.
        points: How many were lost, which is 0 for a life.
        frame: The episode's frame at the end of the action in which it showed.
        tick: The number of observations in the episode by then.
        controller: Which of the default agent's was playing: "search" or "values".
        cause, delay, of, explained, at: Those of its `Cause`. `cause` is empty if none was seen.
    """

    screen: int
    x: int | None
    y: int | None
    on: tuple[str, ...] = ()
    room: str | None = None
    points: float = 0.0
    frame: int | None = None
    tick: int = 0
    controller: str | None = None
    cause: str = ""
    delay: int = 0
    of: str | None = None
    explained: bool = False
    at: tuple[int, int] | None = None


class Whereabouts(NamedTuple):
    """A `Loss`'s fields of these names, at one tick."""

    screen: int
    room: str | None
    frame: int
    controller: str | None


class LossFinder:
    """Follows the ticks of one episode, and adds to its `deaths` and its `losses` of points."""

    def __init__(self, player: str, model: "Dynamics | None") -> None:
        self.deaths: tuple[Loss, ...] = ()
        self.losses: tuple[Loss, ...] = ()
        self._player, self._model = player, model
        self._tick, self._last_cost_tick = 1, -_LATE_CREDIT_TICKS
        self._first_cost = 0.0  # The points of the first tick of the latest loss.
        self._history: deque[State] = deque(maxlen=HISTORY_TICKS)
        # The latest states in which the player was visible, and the room of the last of them.
        self._sightings: deque[State] = deque(maxlen=_DEATH_DELAY_TICKS)
        self._room: str | None = None

    def add(self, tick: Tick, where: Whereabouts) -> None:
        self._tick += 1
        self._history.append(tick.state)
        if not tick.died and tick.state.first(self._player):
            self._sightings.append(tick.state)
            self._room = where.room
        if tick.reward < 0:
            self._add_cost(-tick.reward, where)
        if self._tick - self._last_cost_tick <= _LATE_CREDIT_TICKS:
            self._revise_last_cost()
        if tick.died:
            self.deaths += (replace(self._loss(where, died=True), on=self._last_overlapped()),)
            self._sightings.clear()
            self._history.clear()

    def _add_cost(self, points: float, where: Whereabouts) -> None:
        follows = self._tick - self._last_cost_tick <= _SAME_LOSS_TICKS
        if follows and 1 / _OTHER_LOSS_RATIO < points / self._first_cost < _OTHER_LOSS_RATIO:
            *earlier, last = self.losses
            self.losses = *earlier, replace(last, points=last.points + points)
        else:
            self._first_cost = points
            self.losses += (replace(self._loss(where, died=False), points=points),)
        self._last_cost_tick = self._tick

    def _revise_last_cost(self) -> None:
        last = self.losses[-1]
        if not last.explained and (cause := self._learned_cause(last.tick, died=False)):
            self.losses = *self.losses[:-1], _with_cause(last, cause)

    def _loss(self, where: Whereabouts, died: bool) -> Loss:
        book = self._model.rulebook if self._model else None
        cause = self._learned_cause(self._tick, died)
        cause = cause or cause_in(self._history, self._player, book, died)
        loss = Loss(where.screen, None, None, room=self._room, frame=where.frame, tick=self._tick)
        if self._sightings:
            player = self._sightings[-1].all(self._player)[0]
            then = self._history[max(-1 - cause.delay, -len(self._history))].first(self._player)
            loss = replace(loss, x=player.x, y=player.y, at=middle(then or player))
        return _with_cause(replace(loss, controller=where.controller), cause)

    def _learned_cause(self, tick: int, died: bool) -> Cause | None:
        """The cause of a loss at that tick, if the model has one that needs no search."""
        if self._model is None:
            return None
        if self._model.is_platformer:
            return credited_cause(self._model.incidents, tick, self._player, died)
        law = self._model.rulebook.each_tick
        if not died and law and self._first_cost < -_OTHER_LOSS_RATIO * law.reward:
            return Cause("time passes", explained=True)
        return None

    def _last_overlapped(self) -> tuple[str, ...]:
        for state in reversed(self._sightings):
            touched = {
                other.cls
                for player in state.all(self._player)
                for other in state.objects
                if other is not player and relation(player, other) == "on"
            }
            if touched:
                return tuple(sorted(touched))
        return ()


def _with_cause(loss: Loss, cause: Cause) -> Loss:
    words, delay, of, explained, at = cause
    return replace(loss, cause=words, delay=delay, of=of, explained=explained, at=at or loss.at)

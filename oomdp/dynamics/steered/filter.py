"""The belief about a steered player: predicted by the laws, and corrected by each observation."""

from dataclasses import dataclass

import numpy as np

from oomdp.core.jit import Array, Record, X, Y
from oomdp.core.state import State
from oomdp.core.transition import Tick
from oomdp.dynamics.history import History
from oomdp.dynamics.scene import MAX_UNSEEN_TICKS, Scene, first_scene, next_scene, see
from oomdp.dynamics.screen import CELLS, SIDES, Edge, Point, cell, side_towards, sign_of
from oomdp.dynamics.steered.simulator import BODY, steer
from oomdp.dynamics.steered.tables import Tables
from oomdp.dynamics.tracks import ELSEWHERE, SHOT

# An edge that has stopped the player counts as a wall for this long, whatever the rulebook says.
_COLLISION_TICKS = 200
_MAX_COLLISIONS = 24
# What appears this near to where a shot starts is one.
_SHOT_START_PIXELS = 8
_NO_WALLS = np.zeros((len(SIDES), CELLS, CELLS), np.bool_)
_NO_LIMITS = np.array([sign_of(side) * 1e3 for side in range(len(SIDES))])


@dataclass(frozen=True, eq=False, kw_only=True)
class SteeredScene(Scene):
    """A scene with the state of a steered player's laws.

    Attributes:
        body: A `BODY`.
        predicted_step: The step that this tick's action would have made with no wall in the way.
        recent_collisions: The edges that have stopped the player lately, each with its tick.
    """

    body: Record
    predicted_step: Point = 0.0, 0.0
    recent_collisions: tuple[tuple[Edge, int], ...] = ()
    history: History = History()  # noqa: RUF009

    def is_reversal(self, axis: int, step: Point) -> bool:
        """Whether `step` turns the player round, which may take a tick even with no wall."""
        return self.step is not None and self.step[axis] * step[axis] < 0

    def edge_towards(self, axis: int, amount: float) -> Edge:
        """The edge of the player's cell that a move along an axis heads for."""
        return side_towards(axis, amount), cell(self.middle[X]), cell(self.middle[Y])

    def edges_towards(self, step: Point | None) -> list[Edge]:
        """The edges of the player's cell that a step heads for: none, one or two."""
        return [self.edge_towards(axis, step[axis]) for axis in (X, Y) if step and step[axis]]


def first_steered_scene(tables: Tables, state: State) -> SteeredScene:
    scene, body = first_scene(tables.domain, state), np.zeros(1, BODY)[0]
    body["middle"] = scene.middle
    return SteeredScene(**vars(scene), body=body)


def next_steered_scene(
    tables: Tables, before: SteeredScene, action: int, tick: Tick
) -> SteeredScene:
    body = before.body.copy()
    steer(body, tables.moves, tables.move_of[action], _NO_WALLS, _NO_LIMITS)
    predicted_step = tuple(body["step"].tolist())
    sight = see(tables.domain, before, tick, tuple(body["middle"].tolist()))
    _judge_origins(tables, sight.tracks)
    now = next_scene(before, sight, action, tick)
    _correct(tables, body, before, now)
    collisions = () if any(tick.crossed) else before.recent_collisions
    collisions = tuple(each for each in collisions if now.tick - each[1] < _COLLISION_TICKS)
    if now.step and (edges := _blocked_edges(tables, before, action, predicted_step, now.step)):
        older = [each for each in collisions if each[0] not in edges]
        collisions = (*older, *((edge, now.tick) for edge in edges))[-_MAX_COLLISIONS:]
    pressed = tables.domain.pressed(action)
    return SteeredScene(
        **vars(now),
        body=body,
        predicted_step=predicted_step,
        recent_collisions=collisions,
        history=before.history.after(pressed, now.middle, now.moved, tick.state.view),
    )


def _correct(tables: Tables, body: Record, before: SteeredScene, now: Scene) -> None:
    """Change the predicted `body` to agree with what has been seen."""
    body["middle"] = now.middle
    if not now.ticks_unseen:
        body["step"] = now.step or 0
    elif before.ticks_unseen >= MAX_UNSEEN_TICKS:
        body["step"] = body["owed"] = body["glide"] = 0
    if tables.book.body.glides:
        body["glide"] = _glide(tables, before.body["glide"], body["glide"], now.step)


def _glide(tables: Tables, old: Array, pushed: Array, step: Point | None) -> Array:
    """The step that a gliding player goes on with, if it was `old` and this tick's is `pushed`."""
    if step is None:
        return old
    # A push along the course always takes hold. One across it must be seen to.
    if old @ pushed or pushed @ step > np.abs(pushed).sum():
        return pushed
    # An earlier push may have turned the player, or the game may have set it going.
    axis = Y if abs(step[Y]) > abs(step[X]) else X
    if abs(step[axis]) > 1 and not old[axis]:
        glide = np.zeros(2)
        glide[axis] = np.sign(step[axis]) * tables.speed[axis]
        return glide
    return old


def _blocked_edges(
    tables: Tables, before: SteeredScene, action: int, predicted: Point, seen: Point
) -> list[Edge]:
    """The edges that have just stopped the player, other than those that are known to be open."""
    drive, edges = tables.law_of(action).drive, []
    for axis in (X, Y):
        is_stopped = abs(predicted[axis]) > 1 and not seen[axis]
        if is_stopped and drive[axis] and not before.is_reversal(axis, predicted):
            edges.append(before.edge_towards(axis, drive[axis]))
    return [edge for edge in edges if not tables.ways[edge]]


def _judge_origins(tables: Tables, tracks: Array) -> None:
    """Correct the origins of new `tracks`, in place, by what the rulebook says of their classes."""
    for cls in tables.rebounding:  # It leaves the player as a shot does, but it comes back.
        tracks["origin"][tracks["cls"] == cls] = ELSEWHERE
    if not tables.book.shots:
        return
    # What appears just where a shot starts is one, before it has been seen to move.
    for row in np.flatnonzero((tracks["age"] == 0) & (tracks["origin"] != ELSEWHERE)):
        track = tracks[row]
        dx, dy = track["birth_offset"]
        for shot in tables.book.shots:
            apart = abs(dx - shot.offset[X]) + abs(dy - shot.offset[Y])
            if tables.class_ids.get(shot.cls) == track["cls"] and apart <= _SHOT_START_PIXELS:
                track["origin"], track["velocity"] = SHOT, shot.velocity

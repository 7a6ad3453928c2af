"""What is estimated afresh in each episode, a tick at a time. It changes no law or rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.state import Obj, State, Terrain
from oomdp.core.transition import Tick, Vector
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.filter.update import first_belief, next_belief
from oomdp.dynamics.platformer.percept import Percept
from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.platformer.simulator.laws import Laws
from oomdp.dynamics.rulebook import CELLS, SIDES
from oomdp.dynamics.simulator import AT, BODY, FACING, GLIDING, STEP, cell, steer
from oomdp.dynamics.tables import LAG, PUSH, Tables
from oomdp.values.history import History

Edge = tuple[int, int, int]
"""The way out of a cell: its side, column and row."""
MAX_TRACKS = 400
_UNSEEN_TICKS, _REFUSAL_TICKS, _MAX_REFUSALS = 6, 200, 24
_SAME_OFFSET_PIXELS = 8
_ANYWHERE = np.array([1e3, -1e3, 1e3, -1e3])


@dataclass(frozen=True, eq=False)
class Scene:
    """One tick. `player` is as last seen, `unseen` ticks ago, and `body` is where he is now.

    `step` is the one that he was seen to make, if any, by `action`; `meant` is the one that it
    would make with no wall. `refusals` has the edges that stopped him lately, with the tick.
    `calm` counts the ticks since anything else moved, and `dry` those since a reward or a death.
    `losses` counts the deaths and negative rewards, and `lost` says that no gain has come since.
    He `entered` this screen at that tick. Under gravity he has a `stance`.
    `objects` has one for each row of `tracks`.
    """

    tick: int = 0
    player: Obj | None = None
    unseen: int = 0
    body: Array = field(default_factory=lambda: np.zeros(BODY))
    tracks: Array = field(default_factory=lambda: np.zeros((0, tr.COLUMNS)))
    meters: Mapping[str, int] = field(default_factory=dict)
    terrain: Terrain | None = None
    action: int = -1
    step: tuple[float, float] | None = None
    meant: tuple[float, float] = (0, 0)
    refusals: tuple[tuple[Edge, int], ...] = ()
    calm: int = 0
    dry: int = 0
    losses: int = 0
    lost: bool = False
    entered: int = 0
    stance: PlatformerBelief | None = None
    objects: Sequence[Obj] = ()
    history: History = field(default_factory=History)

    @property
    def in_sight(self) -> bool:
        return self.player is not None and self.unseen <= _UNSEEN_TICKS

    @property
    def box(self) -> Array:
        """The player's middle and size; far off the screen if he has never been seen."""
        if self.player is None:
            return np.array([-1e3, -1e3, 0, 0])
        return np.array([self.body[AT], self.body[AT + 1], self.player.w, self.player.h])

    @property
    def percept(self) -> Percept:
        """What the platformer's filter is told of this tick."""
        return Percept(
            tick=self.tick,
            action=self.action,
            player=self.player,
            ticks_unseen=self.unseen,
            player_box=self.box,
            player_moved=any(self.step or ()),
            tracks=self.tracks,
            terrain=self.terrain,
            entered_tick=self.entered,
            ticks_since_reward=self.dry,
        )

    def reverses(self, axis: int, way: tuple[float, float]) -> bool:
        """Whether going this way turns him round, which may take a tick with no wall to blame."""
        return bool(self.step and self.step[axis] * way[axis] < 0)

    def edges(self, way: Vector | tuple[float, float]) -> list[Edge]:
        """The edges of the player's cell that lie this way."""
        column, row = cell(self.body[AT]), cell(self.body[AT + 1])
        return [(2 * axis + int(way[axis] < 0), column, row) for axis in (0, 1) if way[axis]]


def first_scene(tables: Tables, laws: Laws | None, room_map: RoomMap | None, state: State) -> Scene:
    """Nothing in it has been seen to appear, so nothing is taken to come from the player."""
    scene = _see(tables, Scene(), state, np.zeros(BODY))
    scene.tracks[:, tr.ORIGIN], scene.tracks[:, tr.VX : tr.VY + 1] = tr.ELSEWHERE, 0
    return (
        replace(scene, stance=first_belief(laws, room_map, scene.percept, state)) if laws else scene
    )


def next_scene(
    tables: Tables,
    laws: Laws | None,
    room_map: RoomMap | None,
    before: Scene,
    action: int,
    tick: Tick,
    first: bool,
) -> Scene:
    """`first` says that the tick begins its action."""
    if any(tick.crossed):
        before = replace(before, tracks=before.tracks[:0], refusals=(), entered=before.tick + 1)
    body, move = before.body.copy(), tables.move_of[action]
    law = tables.moves[move].tolist()
    steer(body, tables.moves, move, _NO_WALLS, _ANYWHERE)
    meant = body.item(STEP), body.item(STEP + 1)
    now, step = _see(tables, before, tick.state, body), None
    refusals = tuple(r for r in before.refusals if now.tick - r[1] < _REFUSAL_TICKS)
    if not now.unseen:
        dx, dy = (now.body[:2] - before.body[:2]).tolist()
        steady = before.player and not before.unseen and max(abs(dx), abs(dy)) <= tr.LEAP_PIXELS
        step = (dx, dy) if steady else None
        now.body[STEP : STEP + 2] = step or (0, 0)
    if tables.book.body.glides:
        now.body[GLIDING : GLIDING + 2] = _gliding(tables, before, now.body, step)
    if step:
        held = [abs(meant[i]) > 1 and not step[i] and not before.reverses(i, meant) for i in (0, 1)]
        way = [(law[PUSH + i] + law[LAG + i]) * held[i] for i in (0, 1)]
        stopped = [e for e in before.edges((way[0], way[1])) if not tables.ways[e]]
        refusals = (
            *(r for r in refusals if r[0] not in stopped),
            *((e, now.tick) for e in stopped),
        )
    tracks, loss = now.tracks, tick.died or tick.reward < 0
    stirred = bool(((tracks[:, tr.RESTED] == 0) & (tracks[:, tr.AGE] > 0)).any())
    moved = any(step or ())
    now = replace(
        now,
        entered=before.entered,
        history=before.history.after(
            tables.domain.pressed(action), now.body[:2].tolist(), moved, tick.state.view
        ),
        action=action,
        step=step,
        meant=meant,
        refusals=refusals[-_MAX_REFUSALS:],
        calm=0 if stirred else before.calm + 1,
        dry=0 if tick.reward or tick.died else before.dry + 1,
        losses=before.losses + loss,
        lost=loss or (before.lost and not tick.reward),
    )
    if laws is None:
        return now
    if before.stance is None:
        return replace(now, stance=first_belief(laws, room_map, now.percept, tick.state))
    return replace(now, stance=next_belief(laws, room_map, before.stance, now.percept, tick, first))


def _gliding(tables: Tables, before: Scene, body: Array, step: tuple[float, float] | None) -> Array:
    """A push along his course always takes hold. One across it must be seen to."""
    old, pushed = before.body[GLIDING : GLIDING + 2], body[GLIDING : GLIDING + 2]
    if step is None:
        return old
    if old @ pushed or pushed @ step > np.abs(pushed).sum():
        return pushed
    # An earlier push may have turned him, or the game may have set him going.
    axis = int(abs(step[1]) > abs(step[0]))
    if abs(step[axis]) > 1 and not old[axis]:
        return np.asarray(np.eye(2)[axis] * np.sign(step[axis]) * tables.speed[axis])
    return old


def _see(tables: Tables, before: Scene, state: State, body: Array) -> Scene:
    """`body` is where the player is expected to be. It is corrected if he is seen."""
    domain, ids = tables.domain, tables.class_ids
    player = state.first(domain.player)
    if player:
        body[AT], body[AT + 1] = player.x + player.w / 2, player.y + player.h / 2
    elif before.unseen >= _UNSEEN_TICKS:
        body[:FACING] = (*before.body[:2], 0, 0, 0, 0, 0, 0)
    objects = [o for o in state.objects[:MAX_TRACKS] if o.cls != domain.player and o.cls in ids]
    rows = [
        (ids[cls], ids[cls] * tr.IDS + number % tr.IDS, x + w / 2, y + h / 2, w, h)
        for cls, number, x, y, w, h, _ in objects
    ]
    meters = {name: value for name, value in state.meters.items() if name not in ids}
    unseen = 0 if player else before.unseen + 1
    player, terrain = player or before.player, state.terrain
    now = Scene(before.tick + 1, player, unseen, body, meters=meters, terrain=terrain)
    seen = np.array(rows, float).reshape(-1, 6)
    tracks = tr.follow(before.tracks, seen, now.box, domain.wrap, now.tick * MAX_TRACKS)
    for cls in tables.rebounding:  # It leaves the player as a shot does, but comes back.
        tracks[tracks[:, tr.CLS] == cls, tr.ORIGIN] = tr.ELSEWHERE
    if len(tables.shots):
        _recognise_shots(tables, tracks)
    return replace(now, tracks=tracks, objects=objects)


def _recognise_shots(tables: Tables, tracks: Array) -> None:
    """What appears just where a shot should is one, before it has been seen to move."""
    for i in np.flatnonzero((tracks[:, tr.AGE] == 0) & (tracks[:, tr.ORIGIN] != tr.ELSEWHERE)):
        cls, (dx, dy) = tracks[i, tr.CLS], tracks[i, tr.BX : tr.BY + 1]
        for shot in (s for s in tables.book.shots if tables.class_ids.get(s.cls) == cls):
            if abs(dx - shot.offset[0]) + abs(dy - shot.offset[1]) <= _SAME_OFFSET_PIXELS:
                tracks[i, tr.ORIGIN], tracks[i, tr.VX : tr.VY + 1] = tr.SHOT, shot.velocity


_NO_WALLS = np.zeros((len(SIDES), CELLS, CELLS), np.bool_)

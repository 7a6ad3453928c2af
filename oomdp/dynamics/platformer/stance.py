"""The player's mode, followed from tick to tick by the laws and corrected by what is seen."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted
from oomdp.core.state import Obj, State
from oomdp.core.transition import Tick
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.cycles import (
    PHASE_TICKS,
    WATCH_TICKS,
    Clock,
    course_of,
    form_of,
    frames_of,
    looks_of,
)
from oomdp.dynamics.platformer.facts import way_of
from oomdp.dynamics.platformer.laws import Kind, Laws, carried_over, standing_at
from oomdp.dynamics.platformer.rooms import START, Look, Port, Whereabouts
from oomdp.dynamics.platformer.world import LAW, MODE, NEAR_PIXELS, WANT, X, Y
from oomdp.dynamics.rulebook import CELL_PIXELS, Cycle

if TYPE_CHECKING:
    from oomdp.dynamics.belief import Scene

# The top of a jump can pass for a floor, but not for this many ticks.
_REST_TICKS, _RIDE_TICKS, _RIDE_PIXELS, _SEAT_PIXELS = 3, 6, 6, 3
_UNSEEN_TICKS, _LONGEST_STEP_PIXELS, _CLIMB_PIXELS = 6, 16, 4


class Stance(NamedTuple):
    """The player's `body` after a tick, the one that was `meant`, and where his feet were `seen`.

    `world` has that tick's start and end, for the objects of `kinds`, which are the tracks `rows`.
    He was `surprised` if he left his course, `slipped` if only across, and has `answered` if the
    stick moved him as it should. After a death he is `helpless` until it does. His row has been
    the same for `still` ticks. `looks` has the objects at each tick since he came to this screen,
    or last died, and `earlier` the classes that were on it before that, and may come back.
    `clocks` has the phases that cycles were at on earlier screens.
    """

    body: Array
    meant: Array
    seen: tuple[float, float] | None
    world: wd.World
    kinds: list[Kind]
    rows: Array
    carried: frozenset[str]
    looks: tuple[tuple[Obj, ...], ...]
    surprised: bool = False
    slipped: bool = False
    answered: bool = False
    helpless: bool = True
    still: int = 0
    whereabouts: Whereabouts = Whereabouts()
    earlier: frozenset[str] = frozenset()
    clocks: tuple[Clock, ...] = ()

    def clock(self, cycle: Cycle, tick: int) -> Clock | None:
        """With its tick counted from this one."""
        return next((c._replace(tick=c.tick - tick) for c in self.clocks if c.cycle == cycle), None)


def first_stance(laws: Laws, scene: "Scene", state: State, entered: int = 0) -> Stance:
    body = np.zeros(wd.BODY)
    body[MODE], body[LAW], body[wd.HOLDER] = wd.HELPLESS, -1, -1
    stance = _look(laws, scene, state, body, ())
    if stance.seen:
        body[:2] = stance.seen
        _settle(stance.world, body, True)
    return _located(laws, stance, state, Whereabouts(), START) if not entered else stance


def _located(laws: Laws, stance: Stance, state: State, was: Whereabouts, exit: Port) -> Stance:
    if (world := laws.book.map) is None:
        return stance
    here = world.locate(was, exit, _room_look(laws, state))
    held = {cls for cls, _ in room.kinds} if (room := world.room(here.room)) else set()
    return stance._replace(whereabouts=here, earlier=laws.deadly & held)


def _room_look(laws: Laws, state: State) -> Look:
    things = [(o.cls, o.x // CELL_PIXELS) for o in state.objects if o.cls != laws.domain.player]
    return frozenset([*things, ("", laws.layout_of(state.terrain)[0])])


def next_stance(
    laws: Laws, was: Stance, scene: "Scene", tick: Tick, action: int, first: bool
) -> Stance:
    """`first` says that this tick begins the action."""
    state, died = tick.state, tick.died
    now = _look(laws, scene, state, was.body, () if died or was.helpless else was.looks)
    was = was._replace(body=carried_over(was.body, was.world, now.world))
    meant = was.body.copy()
    meant[wd.RISK : WANT] = 0
    earlier = frozenset(o.cls for look in was.looks for o in look) if died else was.earlier
    clocks = () if died else was.clocks
    now = now._replace(meant=meant, whereabouts=was.whereabouts, earlier=earlier, clocks=clocks)
    world = standing_at(now.world, was.body)
    physics.step(world, meant, action, first, 0)
    body = meant.copy()
    if died or now.seen is None:
        if died or scene.unseen > _UNSEEN_TICKS:
            body[MODE], body[LAW] = wd.HELPLESS, -1
        return now._replace(body=body, helpless=died or was.helpless)
    x, y = now.seen
    dx, dy = (x - was.seen[0], y - was.seen[1]) if was.seen else (0.0, 0.0)
    untried = meant[MODE] == wd.HELPLESS and wd.in_control(was.body)
    still = was.still + 1 if was.seen and not (dy or untried) else 0
    leeway = _SEAT_PIXELS if meant[MODE] == wd.CARRIED else 1
    if is_caught(was.body, meant) and max(abs(x - meant[X]), abs(y - meant[Y])) > leeway:
        holder, meant[:] = meant[wd.HOLDER], was.body  # It has not caught him yet.
        meant[wd.RISK : WANT], meant[wd.HOLDER] = 0, holder
        physics.step(world, meant, action, first, 0)
        meant[wd.HOLDER] = was.body[wd.HOLDER]
        body = meant.copy()
    pressed = laws.domain.pressed(action)
    across, down = way_of(pressed), ("down" in pressed) - ("up" in pressed)
    walked = 0 < dx * across <= _LONGEST_STEP_PIXELS and abs(dy) <= 1
    # A climber's pose may shift him by a pixel. Until a floor is known, that passes for a step.
    expected = _follow(
        world, was.body, body, x, y, dy, still, across * (not laws.book.floors), down, action
    )
    if not expected:
        body[X], body[Y], body[LAW], body[wd.LAST] = x, y, -1, 0
        level = (
            was.body[MODE] == wd.SUPPORTED and meant[MODE] != wd.HELPLESS and abs(dy) <= NEAR_PIXELS
        )
        level |= was.body[MODE] == wd.FALLING and not dy
        rests = still >= _REST_TICKS - 1 and not (dx and _carriers(now, x, y))
        if not _settle(world, body, level or rests):
            _recognise(laws, now, body, still, dx != 0, walked and was.body[MODE] == wd.CLIMBING)
    off, want = abs(x - meant[X]) * (body[MODE] != wd.CARRIED), meant[WANT]
    slipped = (
        expected
        and body[MODE] != wd.CARRIED
        and (off > 1.5 or (abs(meant[X] - was.body[X]) >= 1 and dx * want <= 0))
    )
    moved = {
        wd.SUPPORTED: dx * want > 0 or (was.body[MODE] == wd.FLYING and dy > 0),
        wd.CLIMBING: dy * meant[WANT + 1] > 0,
    }.get(int(body[MODE]), body[MODE] < wd.FALLING and bool(dx or dy))
    answered = (expected and moved) or (
        (walked or (dx and not dy and not was.helpless)) and body[MODE] == wd.SUPPORTED
    )
    climbed = body[MODE] == wd.CLIMBING and 0 < dy * down <= _LONGEST_STEP_PIXELS
    if was.helpless and laws.book.map:
        here = laws.book.map.recognise(now.whereabouts, _room_look(laws, state))
        now = now._replace(whereabouts=here)
    return now._replace(
        body=body,
        surprised=bool(not expected and meant[MODE] != wd.HELPLESS),
        slipped=bool(slipped),
        answered=bool(answered),
        helpless=bool(was.helpless and not (answered or walked or climbed)),
        still=still,
    )


def is_caught(was: Array, now: Array) -> bool:
    """Whether an object has taken him out of the air between these two bodies."""
    held = now[MODE] in (wd.CLIMBING, wd.CARRIED) and now[wd.HOLDER] >= 0
    return bool(held and (was[MODE] >= wd.FLYING or now[wd.HOLDER] != was[wd.HOLDER]))


def crossed_stance(
    laws: Laws, was: Stance, scene: "Scene", tick: Tick, action: int, first: bool
) -> Stance:
    """On a new screen he goes on in the mode that he left the last in."""
    body, state, (dx, dy) = was.body.copy(), tick.state, tick.crossed
    level = round(body.item(wd.FROM if wd.FLYING <= body[MODE] <= wd.FALLING else Y))
    level = min(laws.levels, key=lambda y: abs(y - level), default=level)
    exit = (int(dx < 0), level) if dx else (2 + int(dy < 0), 0)
    physics.step(was.world._replace(exits=np.ones(4, np.bool_)), body, action, first, 1)
    body[wd.RISK : WANT] = 0
    stance = _look(laws, scene, state, body, ())
    body[:] = carried_over(body, was.world, stance.world)
    if stance.seen:
        body[X] = stance.seen[0]
        if was.body[MODE] == wd.CLIMBING or abs(stance.seen[1] - body[Y]) > NEAR_PIXELS:
            body[Y], body[MODE], body[LAW] = stance.seen[1], was.body[MODE], -1
        if body[MODE] >= wd.FLYING and body[LAW] < 0:
            _settle(stance.world, body, True)
    walked = dx * way_of(laws.domain.pressed(action)) > 0
    clocks = _clocks(laws, was, scene.tick - 1)
    stance = stance._replace(helpless=was.helpless and not walked, answered=True, clocks=clocks)
    return _located(laws, stance, state, was.whereabouts, exit)


def _clocks(laws: Laws, was: Stance, tick: int) -> tuple[Clock, ...]:
    """Those of a screen that he leaves after this `tick`, and the older ones of other cycles."""
    clocks = {clock.cycle: clock for clock in was.clocks}
    shown = {o.cls for look in was.looks[-PHASE_TICKS:] for o in look}
    for cycle in (cycle for cycle in laws.book.cycles if cycle.cls in shown):
        looks = looks_of(was.looks[-PHASE_TICKS:], cycle.cls)
        course = course_of(cycle, frames_of(cycle), looks, 0)
        if course and course.settled:
            clocks[cycle] = Clock(cycle, course.phase, tick)
    return tuple(clocks.values())


def _look(
    laws: Laws, scene: "Scene", state: State, body: Array, looks: tuple[tuple[Obj, ...], ...]
) -> Stance:
    player, ids = scene.player, laws.class_ids
    others = (o for o in state.objects if o.cls != laws.domain.player and o.cls in ids)
    kinds = [(o.cls, form_of(o.attrs)) for o in others]
    rows, *courses = _courses(scene.tracks, scene.box)
    kinds = [kinds[row] for row in rows.tolist()]
    carried = frozenset(cls for cls in state.meters if cls in ids and cls != laws.domain.player)
    size = (player.w, player.h) if player else (1, 1)
    world = laws.world(kinds, tuple(courses), state.terrain, carried, size)  # type: ignore[arg-type]
    seen = (
        (player.x + player.w / 2, float(player.y + player.h))
        if player and not scene.unseen
        else None
    )
    return Stance(
        body, body, seen, world, kinds, rows, carried, (*looks[1 - WATCH_TICKS :], state.objects)
    )


@compiled
def _courses(tracks: Array, box: Array) -> tuple[Array, Array, Array, Array]:
    """The nearest tracks' rows, their paths over the last tick, their presence and if they move."""
    rows = np.arange(len(tracks))
    if len(rows) > wd.MAX_OBJECTS:
        apart = np.abs(tracks[:, tr.X] - box[0]) + np.abs(tracks[:, tr.Y] - box[1])
        rows = np.sort(np.argsort(apart)[: wd.MAX_OBJECTS])
    paths, moving = np.zeros((len(rows), 2, 6)), np.zeros(len(rows), np.bool_)
    for i, row in enumerate(rows):
        for axis in range(2):
            paths[i, 1, axis] = tracks[row, tr.X + axis]
            paths[i, 0, axis] = tracks[row, tr.X + axis] - tracks[row, tr.DX + axis]
            paths[i, :, 2 + axis] = tracks[row, tr.W + axis] / 2
        moving[i] = abs(tracks[row, tr.VX]) + abs(tracks[row, tr.VY]) > 0.2
    return rows, paths, np.full((len(rows), 2), wd.SURE, np.int8), moving


@uncounted
def _follow(
    w: wd.World,
    was: Array,
    b: Array,
    x: float,
    y: float,
    dy: float,
    still: int,
    across: int,
    down: int,
    action: int,
) -> bool:
    """Whether he may be in the mode that was meant, which is `b`'s. If so, `b` is corrected."""
    mode, apart = b[MODE], abs(y - b[Y])
    if mode == wd.HELPLESS:
        return False
    if mode == wd.CARRIED and was[MODE] == wd.CARRIED:
        b[X] = x
        return bool(max(apart, abs(x - was[X]) / 4) <= 2 * _SEAT_PIXELS)
    if wd.CLIMBING <= mode <= wd.CARRIED < was[MODE]:
        b[X], b[Y] = x, y
        return True
    climbing = wd.CLIMBING in (mode, was[MODE]) and mode <= wd.CLIMBING
    aside = abs(x - b[X]) > (
        _SEAT_PIXELS if was[MODE] == wd.SUPPORTED or mode == wd.SUPPORTED else 1
    )
    if climbing and not aside and (dy * down > 0 or abs(dy) <= 1 or apart <= 1):
        falling = dy > _CLIMB_PIXELS and not wd.floor_at(w, x, y)
        if was[MODE] == wd.CLIMBING and (
            falling or (not dy and abs(x - was[X]) > 0.5 + (not across))
        ):
            return False
        b[X], b[Y], b[MODE] = x, y, wd.CLIMBING
        if b[LAW] < 0 and was[MODE] <= wd.CLIMBING:
            for row in (y, y + 1, y - 1):
                if b[MODE] == wd.CLIMBING and wd.floor_at(w, x, row) == wd.KNOWN_FLOOR:
                    b[Y], b[MODE] = row, wd.SUPPORTED
        return True
    if (
        was[MODE] == wd.FALLING
        and (dy > 0 or (not dy and still < 2 and y <= was[wd.FROM] + 1))
        and (mode == wd.FALLING or y < b[Y] - 1)
    ):
        b[X], b[Y], b[MODE] = x, y, wd.FALLING
        _settle(w, b, y > was[wd.FROM] + 2 * NEAR_PIXELS and dy < w.falls)
        return True
    if mode == wd.FALLING and was[MODE] == wd.SUPPORTED and y >= b[Y] - 1:
        b[X], b[Y] = x, max(y, b[Y])
        return True
    if apart > NEAR_PIXELS and was[MODE] == wd.FLYING:
        if abs(y - was[Y]) <= NEAR_PIXELS and still < 2 and was[wd.PHASE] > 0:  # a tick late
            b[Y], b[MODE], b[LAW], b[wd.PHASE], apart = (
                was[Y],
                wd.FLYING,
                was[LAW],
                was[wd.PHASE],
                0.0,
            )
        elif mode == wd.FLYING:  # or early
            physics.step(w, b, action, False, 1)
            apart = abs(y - b[Y])
    elif apart > NEAR_PIXELS and mode == wd.FLYING and abs(dy) <= 1:
        b[Y], b[wd.PHASE], apart = was[Y], 0, 0.0
    b[X] = x
    return bool(apart <= NEAR_PIXELS and mode != wd.CLIMBING)


@uncounted
def _settle(w: wd.World, b: Array, at_rest: bool) -> bool:
    """Put him on a known floor, if he is `at_rest` by one, or in the seat of what carries."""
    for dy in (0, 1, -1, 2, -2):
        if at_rest and wd.floor_at(w, b[X], b[Y] + dy):
            known = wd.floor_at(w, b[X], b[Y] + dy) == wd.KNOWN_FLOOR
            b[Y], b[MODE], b[wd.HOLDER] = b[Y] + dy * known, wd.SUPPORTED, -1
            return True
    for i in range(len(w.kinds)):
        found = w.cells[w.kinds[i], d.IN_AIR, d.MIDDLE, d.MIDDLE]
        across, down = (
            b[X] - w.paths[i, 1, 0] - found[d.SEAT],
            b[Y] - w.paths[i, 1, 1] - found[d.SEAT + 1],
        )
        if found[d.CARRIES] and max(abs(across), abs(down)) <= _SEAT_PIXELS:
            b[MODE], b[wd.HOLDER] = wd.CARRIED, w.classes[i]
            return True
        found = w.cells[w.kinds[i], d.STANDING_ON, d.MIDDLE, d.MIDDLE]
        seat = w.paths[i, 1, 1] + found[d.SEAT + 1]
        seated = at_rest and found[d.KNOWN] * found[d.HOLDS] > 0 and abs(b[Y] - seat) <= 1
        if seated and wd.under(w, i, 1, b[X], seat) >= 0:
            b[Y], b[MODE], b[wd.HOLDER] = seat, wd.SUPPORTED, -1
            return True
    return False


def _recognise(
    laws: Laws, now: Stance, body: Array, still: int, drifts: bool, walked: bool
) -> None:
    """Find the mode of a player whom no law accounts for, from how he has been moving."""
    world, (x, y) = now.world, body[:2].tolist()
    body[MODE] = wd.HELPLESS
    underfoot = [i for i in range(len(now.kinds)) if wd.under(world, i, 1, x, y) >= 0]
    low = [i for i in underfoot if world.paths[i, 1, 3] < world.height / 2]
    near = [i for i in range(len(now.kinds)) if wd.cell_of(world, i, 1, 1, x, y, x, y)[0] >= 0]
    carriers = _carriers(now, x, y)
    for i in carriers:
        if _rides(now.looks[-_RIDE_TICKS:], laws.domain.player, now.kinds[i][0]):
            body[MODE], body[wd.HOLDER] = wd.CARRIED, world.classes[i]
            return
    if walked or (still >= _REST_TICKS and (not carriers or still > 2 * _RIDE_TICKS)):
        stands = walked or drifts or low
        body[MODE], body[wd.HOLDER] = wd.SUPPORTED if stands else wd.CLIMBING, -1
        for i in near if not stands else ():
            body[wd.HOLDER] = world.classes[i]


def _carriers(now: Stance, x: float, y: float) -> list[int]:
    """The objects that move, and that he is by without standing on."""
    w = now.world
    near = (
        i
        for i in np.flatnonzero(w.moving).tolist()
        if wd.cell_of(w, i, 0, 1, x - 4, y, x + 4, y)[0] >= 0
    )
    return [i for i in near if wd.under(w, i, 1, x, y) < 0]


def _rides(looks: tuple[tuple[Obj, ...], ...], player: str, cls: str) -> bool:
    """Whether he has kept his place on an object of this class, while it has moved."""
    pairs = [(State(look).first(player), State(look).all(cls)) for look in looks]
    if len(pairs) < _RIDE_TICKS or not all(him and others for him, others in pairs):
        return False
    places = np.array([him[2:4] for him, _ in pairs if him])
    offsets = [
        min(((him.x - o.x, him.y - o.y) for o in others), key=lambda at: abs(at[0]) + abs(at[1]))
        for him, others in pairs
        if him
    ]
    return bool(
        np.ptp(offsets, axis=0).max() <= _SEAT_PIXELS
        and np.ptp(places, axis=0).max() >= _RIDE_PIXELS
    )

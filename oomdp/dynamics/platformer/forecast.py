"""Where the objects of a room will be: by their cycles or trails, or else by laws of motion."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, inlined, no_refcounts
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.platformer.cycles import (
    PHASE_TICKS,
    CycleForecast,
    cycle_table,
    forecast_cycle,
    snapshots_of,
)
from oomdp.dynamics.platformer.filter.belief import TICK_END, PlatformerBelief
from oomdp.dynamics.platformer.simulator.body import NONE
from oomdp.dynamics.platformer.simulator.contact_table import ContactTable
from oomdp.dynamics.platformer.simulator.laws import (
    Laws,
    ObjectKind,
    ObjectPaths,
    transfer_body,
    with_floor_under,
)
from oomdp.dynamics.platformer.simulator.world import (
    ABSENT,
    MAX_OBJECTS,
    MAYBE,
    NEAR_PIXELS,
    SURE,
    PhysicsWorld,
)
from oomdp.dynamics.platformer.tracked import EXACT_PIXELS, forecast_motion, has_exact_law
from oomdp.dynamics.platformer.trails import follow_trail, trail_table
from oomdp.dynamics.rulebook import Cycle, Trail

_MAX_MARGIN_PIXELS = 2.0  # A wider margin round what wanders would close every way past it.
_PURSUER_MARGIN_PIXELS = 0.6  # It moves by whole pixels, and may turn a tick sooner or later.
_SETTLED_ERROR_SHARE = 0.65  # A cycle's path may be off by this share of its tolerance.
_UNSETTLED_ERROR_SHARE = 2.0  # While its phase is in doubt, it may be off by this share.
_OTHER_LEVEL_HEIGHTS = 1.5  # A cycle this many of the player's heights away cannot matter soon.
_FORK_TICKS = 16  # A fork is feared from this long before an object comes to it, and as long after.
_TRUSTED_TICKS = 2 * _FORK_TICKS  # After this, what strays could be anywhere, and blocks no way.
_SAMPLED_OBSERVATIONS = 32  # About this many are enough to tell whether a class changes.


@dataclass(frozen=True, eq=False)
class RoomForecast:
    """All that the simulator needs in order to run forward from one belief.

    Attributes:
        laws: The laws that it was made by.
        belief: The belief that it starts from, at its tick 0.
        layout: The terrain's layout, or `UNKNOWN_LAYOUT`.
        world: The laws, and the objects' paths up to the horizon.
        body: The player at tick 0.
        kinds: The class and form of each of the world's objects.
        track_rows: Each object's row of the tracks, or `NONE` if it is a fork or in a cycle.
        forks: How many of the objects, at the end, are only other ways that one might take.
        settled: Whether the phase of every cycle near the player is known.
        has_traffic: Whether some object follows a trail, along which more are likely to come.
    """

    laws: Laws
    belief: PlatformerBelief
    layout: int
    world: PhysicsWorld
    body: Record
    kinds: list[ObjectKind]
    track_rows: list[int]
    forks: int
    settled: bool
    has_traffic: bool

    @property
    def real_objects(self) -> int:
        """How many of the world's objects are no `forks`. They come first."""
        return len(self.kinds) - self.forks

    @property
    def last_trusted_tick(self) -> int:
        """The last tick at which every tracked object still has a place."""
        tracked = [obj for obj, row in enumerate(self.track_rows) if row != NONE]
        is_whole = (self.world.presence[tracked, -1] == SURE).all()
        return self.laws.config.horizon if is_whole else _TRUSTED_TICKS - 1

    def contact_tables(self) -> list[ContactTable]:
        """Return the effects of touching each object."""
        return [self.laws.contact_table(kind, self.belief.carried) for kind in self.kinds]

    def still_holds(self, laws: Laws, later: PlatformerBelief) -> bool:
        """Say whether a later belief is as forecast, with half the horizon still to come."""
        tick = later.scene.tick - self.belief.scene.tick
        return (
            laws is self.laws
            and 0 <= tick < laws.config.horizon // 2
            and laws.match_layout(later.scene.terrain).layout == self.layout
            and len(later.history) > tick  # There has been no death or new screen since.
            and later.carried == self.belief.carried
            and _objects_match(self.world, tick, later.world)
        )


def forecast_room(laws: Laws, belief: PlatformerBelief) -> RoomForecast:
    """Forecast all the objects up to the horizon."""
    terrain, seen = belief.scene.terrain, belief.world
    layout = laws.match_layout(terrain).layout
    groups, settled = _forecast_cycles(laws, belief, layout)
    cyclic_kinds = [kind for group in groups for kind in group.kinds]
    cyclic_classes = {cls for cls, _ in cyclic_kinds}
    others = [obj for obj, (cls, _) in enumerate(belief.kinds) if cls not in cyclic_classes]
    others = others[: MAX_OBJECTS - len(cyclic_kinds)]
    tracked, pursuit_speeds = _forecast_tracked(laws, belief, others)
    rows, trails = belief.track_rows[others], laws.trails(layout)
    forks = _follow_trails(tracked, trails, belief.scene.tracks["step"][rows])
    forks = forks[: MAX_OBJECTS - len(cyclic_kinds) - len(others)]
    objects = _concatenate([*groups, tracked, *forks])
    world = laws.world(objects, terrain, belief.carried, (seen.player_width, seen.player_height))
    pursuers = np.flatnonzero(pursuit_speeds)
    if len(pursuers) and laws.config.pursuit:
        distances = np.abs(tracked.paths["middle"][pursuers, 0, X] - belief.body["x"])
        nearest = int(pursuers[distances.argmin()])
        pursuer = len(cyclic_kinds) + nearest
        world = world._replace(pursuer=pursuer, pursuer_speed=float(pursuit_speeds[nearest]))
        world.paths["spread"][pursuer, :, X] = _PURSUER_MARGIN_PIXELS
    return RoomForecast(
        laws=laws,
        belief=belief,
        layout=layout,
        world=with_floor_under(world, belief.body),
        body=transfer_body(belief.body, seen, world),
        kinds=objects.kinds,
        track_rows=[NONE] * len(cyclic_kinds) + rows.tolist() + [NONE] * len(forks),
        forks=len(forks),
        settled=settled,
        has_traffic=any(cls in trails for cls, _ in tracked.kinds),
    )


def _forecast_cycles(
    laws: Laws, belief: PlatformerBelief, layout: int
) -> tuple[list[ObjectPaths], bool]:
    """Return the paths of each cycle that is on this screen, and whether all are settled."""
    groups, settled, free_slots = [], True, MAX_OBJECTS // 2
    for cls, cycle in laws.cycles(layout).items():
        snapshots = snapshots_of(belief.history[-PHASE_TICKS:], cls)
        if not any(snapshots) and _is_place_taken(cycle, belief, laws.config.horizon):
            continue
        if len(cycle_table(cycle).objects) > free_slots:
            continue
        earlier = next((known for known in belief.known_phases if known.cycle == cycle), None)
        earlier = earlier and earlier._replace(tick=earlier.tick - belief.scene.tick)
        if forecast := forecast_cycle(cycle, snapshots, laws.config.horizon, earlier):
            group = _cycle_paths(cycle, forecast)
            groups.append(group)
            free_slots -= len(group.kinds)
            settled &= forecast.settled or _is_on_another_level(belief, group.paths)
    return groups, settled


def _half_sizes(cycle: Cycle) -> Array:
    return np.array([(obj.width / 2, obj.height / 2) for obj in cycle_table(cycle).objects])


def _cycle_paths(cycle: Cycle, forecast: CycleForecast) -> ObjectPaths:
    kinds = [(cycle.cls, obj.form) for obj in cycle_table(cycle).objects]
    paths = np.zeros(forecast.possible.shape, PATH)
    paths["middle"], paths["half_size"] = forecast.middles, _half_sizes(cycle)[:, None]
    presence = np.zeros(paths.shape, np.int8)
    presence[forecast.possible], presence[forecast.certain] = MAYBE, SURE
    share = _SETTLED_ERROR_SHARE if forecast.settled else _UNSETTLED_ERROR_SHARE
    moving = np.full(len(kinds), cycle.tolerance > 0)
    return ObjectPaths(kinds, paths, presence, moving, np.full(len(kinds), cycle.tolerance * share))


def _is_place_taken(cycle: Cycle, belief: PlatformerBelief, ticks: int) -> bool:
    """Say whether another class is, or lately was, where an unseen cycle would appear.

    A cycle that is sometimes absent is feared on any screen where its place is free.
    """
    middles, half_sizes = cycle_table(cycle).middles[0], _half_sizes(cycle)
    own_boxes = np.hstack([middles - half_sizes, 2 * half_sizes]).round().tolist()
    others = {obj for objects in belief.history[-ticks:] for obj in objects if obj.cls != cycle.cls}
    if any([obj.x, obj.y, obj.w, obj.h] in own_boxes for obj in others):
        return True
    still = belief.world.paths[~belief.world.moving, TICK_END, None]
    overlaps = np.abs(still["middle"] - middles) < still["half_size"] + half_sizes
    return bool(overlaps.all(axis=2).any())


def _is_on_another_level(belief: PlatformerBelief, paths: Array) -> bool:
    height = belief.world.player_height
    offsets = paths["middle"][..., Y] - belief.body["y"] + height / 2
    gaps = np.abs(offsets) - paths["half_size"][..., Y]
    return bool(gaps.min() > _OTHER_LEVEL_HEIGHTS * height)


def _forecast_tracked(
    laws: Laws, belief: PlatformerBelief, objects: list[int]
) -> tuple[ObjectPaths, Array]:
    """Return the paths of some of a belief's objects, and how fast each pursues sideways."""
    rows, horizon = belief.track_rows[objects], laws.config.horizon
    motion = forecast_motion(belief.scene, rows, laws.motions, laws.domain.wrap, horizon)
    paths, pursuing = motion.paths, motion.pursuit_speed > 0
    middles, spreads = paths["middle"], paths["spread"]
    resting = motion.resting & ~pursuing.any(axis=1)
    middles[resting] = middles[resting, :1]
    moving = (middles[:, 0] != middles[:, -1]).any(axis=1) | belief.world.moving[objects]
    # Only what strays from its law gets a margin, which is the growth of its spread from now.
    strays = (motion.usual_error >= EXACT_PIXELS) & ~pursuing & (moving & ~resting)[:, None]
    margins = np.minimum(spreads - spreads[:, :1], _MAX_MARGIN_PIXELS)
    spreads[:] = np.where(strays[:, None], margins, 0)
    kinds, presence = [belief.kinds[obj] for obj in objects], np.full(paths.shape, SURE, np.int8)
    presence[strays.any(axis=1), _TRUSTED_TICKS:] = ABSENT
    tracked = ObjectPaths(kinds, paths, presence, moving, np.zeros(len(kinds)))
    return tracked, motion.pursuit_speed[:, X]


def _follow_trails(
    objects: ObjectPaths, trails: dict[str, Trail], steps: Array
) -> list[ObjectPaths]:
    """Put the `objects` that have trails on those, and return the other ways that they may go."""
    forks = []
    for obj, (kind, (dx, dy)) in enumerate(zip(objects.kinds, steps.tolist())):
        cls, _ = kind
        if cls not in trails:
            continue
        table, path = trail_table(trails[cls]), objects.paths[obj]
        follow_trail(path, table, dx, dy, 0)
        path["spread"] = 0  # A jump over such an object often has no pixel to spare.
        objects.presence[obj, _TRUSTED_TICKS:] = ABSENT
        objects.moving[obj], other = True, path.copy()
        if fork := follow_trail(other, table, dx, dy, _FORK_TICKS):
            presence = np.zeros((1, len(path)), np.int8)
            presence[0, fork : fork + _FORK_TICKS] = MAYBE
            forks.append(ObjectPaths([kind], other[None], presence, np.ones(1, bool), np.zeros(1)))
    return forks


def _concatenate(groups: list[ObjectPaths]) -> ObjectPaths:
    return ObjectPaths(
        kinds=[kind for group in groups for kind in group.kinds],
        paths=np.concatenate([group.paths for group in groups]),
        presence=np.concatenate([group.presence for group in groups]),
        moving=np.concatenate([group.moving for group in groups]),
        path_errors=np.concatenate([group.path_errors for group in groups]),
    )


@no_refcounts
def _objects_match(forecast: PhysicsWorld, tick: int, seen: PhysicsWorld) -> bool:
    """Say whether each object that is seen was forecast, and none that was sure is missing."""
    for obj in range(len(seen.classes)):
        if not _was_forecast(forecast, tick, seen.table_of[obj], seen.paths[obj, TICK_END]):
            return False
    sure = 0
    for obj in range(len(forecast.classes)):
        if forecast.presence[obj, tick] == SURE:
            sure += 1
    return sure <= len(seen.classes)


@inlined
def _was_forecast(forecast: PhysicsWorld, tick: int, table: int, box: Record) -> bool:
    for obj in range(len(forecast.classes)):
        expected, error = forecast.paths[obj, tick], 0.0
        for axis in (X, Y):
            error = max(error, abs(expected.middle[axis] - box.middle[axis]))
            error = max(error, abs(expected.half_size[axis] - box.half_size[axis]))
        same_kind = forecast.presence[obj, tick] and forecast.table_of[obj] == table
        if same_kind and error <= (NEAR_PIXELS if forecast.moving[obj] else 0.5):
            return True
    return False


def unexplained_classes(
    laws: Laws, belief: PlatformerBelief, layout: int, recheck: bool = False
) -> Iterator[str]:
    """Yield the classes that change on this screen as no law says, and so may have a cycle.

    Those that have already been watched in vain are left out, unless it is to `recheck` them.
    """
    if not laws.config.cycles:
        return
    explained = {laws.domain.player, *laws.cycles(layout)}
    if not recheck:
        explained.update(laws.aperiodic_classes(layout))
    explained.update(motion.cls for motion in laws.book.motions if has_exact_law(motion))
    samples = belief.history[:: 1 + len(belief.history) // _SAMPLED_OBSERVATIONS]
    seen = {obj.cls for objects in samples for obj in objects}
    yield from sorted(belief.expected_classes - seen - explained)  # They may come back.
    for cls in sorted(seen - explained):
        snapshots = snapshots_of(samples, cls)
        changes = sum(earlier != later for earlier, later in pairwise(snapshots))
        # What has vanished once is taken to be gone, unless it could kill by coming back.
        gone = snapshots[0] and not snapshots[-1] and cls not in laws.deadly_classes
        if changes > (1 if gone else 0):
            yield cls

"""Where the objects of a scene will be, for a player under gravity."""

import itertools
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from oomdp.core.jit import Array, uncounted
from oomdp.dynamics import simulator as sim
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.cycles import PHASE_TICKS, course_of, looks_of
from oomdp.dynamics.platformer.laws import Kind, Laws, carried_over, standing_at
from oomdp.dynamics.platformer.stance import Stance
from oomdp.dynamics.tables import PURSUE, SPREAD

if TYPE_CHECKING:
    from oomdp.dynamics.belief import Scene

TICKS = 160
# A class that strays from its law by less than this needs no watching, and no margin.
_EXACT_PIXELS, _MOST_MARGIN_PIXELS, _LEAST_LOOKS = 0.7, 2.0, 24
# Of a cycle's tolerance, how far off its forecast may be: until its phase is settled, and after.
_ERROR_SHARES = 2.0, 0.65
# It moves by whole pixels, and may turn a tick sooner or later.
_PURSUER_MARGIN_PIXELS = 0.6


def unexplained(laws: Laws, stance: Stance, layout: int, again: bool = False) -> Iterator[str]:
    """The classes that keep changing on this screen, as neither a cycle nor a steady law says.

    Those that have been watched in vain count only if it is to look at them `again`.
    """
    known = {*laws.steady(layout) * (not again), *laws.cycles.get(layout, ()), laws.domain.player}
    known |= {
        m.cls
        for m in laws.book.motions
        if m.count >= _LEAST_LOOKS
        and (m.pursues or (max(m.spread) < _EXACT_PIXELS and any(m.launch)))
    }
    samples = stance.looks[:: 1 + len(stance.looks) // 32]
    shown = {o.cls for look in samples for o in look}
    yield from sorted(stance.earlier - shown - known)  # It may come back.
    for cls in sorted(shown - known):
        looks = looks_of(samples, cls)
        # What has vanished once is taken to be gone, unless it could kill him by coming back.
        gone = bool(looks[0]) and not looks[-1] and cls not in laws.deadly
        if sum(a != b for a, b in itertools.pairwise(looks)) > gone:
            yield cls


class Outlook:
    """The `world` from a scene on. Its objects are of `kinds`, and were the tracks `rows`, or -1.

    The player starts as `body`. It is `settled` once the looks leave each cycle one phase.
    """

    def __init__(self, laws: Laws, motions: Array, scene: "Scene") -> None:
        stance = scene.stance
        assert stance
        self.laws, self.scene, self.settled = laws, scene, True
        self.layout = laws.layout_of(scene.terrain)[0]
        tracks, parts, self.kinds = scene.tracks[stance.rows], [], list[Kind]()
        errors: list[float] = []
        for cls, (cycle, frames) in laws.cycles.get(self.layout, {}).items():
            looks = looks_of(stance.looks[-PHASE_TICKS:], cls)
            sizes = np.array([row[1:3] for row in frames.rows]) / 2
            if not any(looks):
                boxes = {o[2:6] for look in stance.looks[-TICKS:] for o in look if o.cls != cls}
                if _is_taken(stance.world, frames.middles[0], sizes, boxes):
                    continue
            room = len(self.kinds) + len(sizes) <= wd.MAX_OBJECTS // 2
            clock = stance.clock(cycle, scene.tick)
            if room and (course := course_of(cycle, frames, looks, TICKS, clock)):
                paths = np.zeros((len(sizes), TICKS + 1, 6))
                paths[..., :2], paths[..., sim.HALF : sim.HALF + 2] = course.middles, sizes[:, None]
                moving = np.full(len(sizes), cycle.tolerance > 0)
                parts.append((paths, course.may.astype(np.int8) + course.must, moving))
                self.kinds += [(cls, row[0]) for row in frames.rows]
                errors += [cycle.tolerance * _ERROR_SHARES[course.settled]] * len(sizes)
                self.settled &= course.settled or _is_far(stance, paths)
        cycling = {cls for cls, _ in self.kinds}
        rest = [i for i, (cls, _) in enumerate(stance.kinds) if cls not in cycling]
        self.rows = [-1] * len(self.kinds) + stance.rows[rest].tolist()
        paths = sim.forecast(tracks[rest], motions, scene.box, laws.domain.wrap, TICKS)
        resting = (tracks[rest, tr.RESTED] > 0) & ~tracks[rest, tr.VX : tr.VY + 1].any(axis=1)
        resting &= ~motions[tracks[rest, tr.CLS].astype(int), PURSUE : PURSUE + 2].any(axis=1)
        paths[resting] = paths[resting, :1]
        moving = (paths[:, 0, :2] != paths[:, -1, :2]).any(axis=1) | stance.world.moving[rest]
        margin = np.minimum(paths[..., sim.BLUR :] - paths[:, :1, sim.BLUR :], _MOST_MARGIN_PIXELS)
        exact = motions[tracks[rest, tr.CLS].astype(int), SPREAD : SPREAD + 2] < _EXACT_PIXELS
        exact |= motions[tracks[rest, tr.CLS].astype(int), PURSUE : PURSUE + 2] > 0
        paths[..., sim.BLUR :] = margin * (~exact & moving[:, None])[:, None]
        parts.append((paths, np.full((len(rest), TICKS + 1), wd.SURE, np.int8), moving))
        self.kinds = (self.kinds + [stance.kinds[i] for i in rest])[: wd.MAX_OBJECTS]
        paths, present, moving = (np.concatenate(each)[: wd.MAX_OBJECTS] for each in zip(*parts))
        size = int(stance.world.width), int(stance.world.height)
        world = laws.world(
            self.kinds, (paths, present, moving), scene.terrain, stance.carried, size
        )
        world.errors[: len(errors)] = errors
        speeds = motions[tracks[rest, tr.CLS].astype(int), PURSUE]
        if len(rows := np.flatnonzero(speeds[: wd.MAX_OBJECTS - len(errors)])):
            i = int(rows[np.abs(tracks[rest][rows, tr.X] - stance.body[wd.X]).argmin()])
            world = world._replace(pursuer=len(errors) + i, pursuit=float(speeds[i]))
            paths[world.pursuer, :, sim.BLUR] = _PURSUER_MARGIN_PIXELS
        self.world = standing_at(world, stance.body)
        self.body = carried_over(stance.body, stance.world, world)

    def fits(self, laws: Laws, scene: "Scene") -> bool:
        """Whether a later scene, under the same laws, is as this forecast has it."""
        stance, t = scene.stance, scene.tick - self.scene.tick
        if laws is not self.laws or not stance or not self.scene.stance or not 0 <= t < TICKS // 2:
            return False
        same = laws.layout_of(scene.terrain)[0] == self.layout and len(stance.looks) > t
        return (
            same
            and stance.carried == self.scene.stance.carried
            and _fits(self.world, t, stance.world)
        )


def _is_far(stance: Stance, paths: Array) -> bool:
    """Whether these are on another level than he is, by more than his height."""
    height = stance.world.height
    apart = np.abs(paths[..., 1] - stance.body[wd.Y] + height / 2) - paths[..., sim.HALF + 1]
    return bool(apart.min() > 1.5 * height)


def _is_taken(
    seen: wd.World, middles: Array, halves: Array, boxes: Collection[tuple[int, ...]]
) -> bool:
    """Whether something stays put where an absent class would appear, or one of `boxes` was its."""
    own = np.hstack([middles - halves, 2 * halves])
    if any(tuple(box) in boxes for box in own.round().tolist()):
        return True
    still = seen.paths[~seen.moving, 1]
    return bool(
        (np.abs(still[:, None, :2] - middles) < still[:, None, 2:4] + halves).all(axis=2).any()
    )


@uncounted
def _fits(w: wd.World, t: int, seen: wd.World) -> bool:
    sure = 0
    for i in range(len(w.kinds)):
        sure += w.present[i, t] == wd.SURE
    for j in range(len(seen.kinds)):
        found = False
        for i in range(len(w.kinds)):
            if w.present[i, t] and w.kinds[i] == seen.kinds[j]:
                apart = 0.0
                for column in range(4):
                    apart = max(apart, abs(w.paths[i, t, column] - seen.paths[j, 1, column]))
                found |= apart <= (wd.NEAR_PIXELS if w.moving[i] else 0.5)
        if not found:
            return False
    return sure <= len(seen.kinds)

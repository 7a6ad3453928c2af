"""Splitting a class whose poses turn out to be of different things."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec.structs import replace
from scipy.cluster.hierarchy import DisjointSet

from oomdp.core.state import State
from oomdp_perception.appearance import Appearance, ClassSpec
from oomdp_perception.revision.growth import free_names
from oomdp_perception.shapes import Outline, parse_outline
from oomdp_perception.sprites.matching import pose_table, resembles

# Each part of a class must have been seen in this many observations, to show what it never does.
SPLIT_AFTER_OBSERVATIONS = 150
# Two speeds differ if they are this many times apart, beyond a margin in pixels a frame.
_SPEED_FACTOR, _SPEED_MARGIN = 2, 0.25


@dataclass
class _Motion:
    """Sums over the sightings of some poses. Speeds are in pixels a frame."""

    sightings: int = 0
    across: float = 0.0
    down: float = 0.0

    def differs_from(self, other: "_Motion") -> bool:
        for own, others in ((self.across, other.across), (self.down, other.down)):
            slow, fast = sorted((own / self.sightings, others / other.sightings))
            if fast > _SPEED_FACTOR * slow + _SPEED_MARGIN:
                return True
        return False


class Splitting:
    """Watches, for one episode, which poses of each class turn into one another, and how they move.

    Poses that never do, and that differ in shape or in motion, are not one thing's.
    """

    def __init__(self, player: str) -> None:
        self._player = player
        self._motions: dict[str, dict[int, _Motion]] = {}  # by class and pose
        self._turns: set[tuple[str, int, int]] = set()
        self._poses: dict[tuple[str, int], int] = {}  # of each object in the last observation
        self._observations = 0

    def update(self, appearance: Appearance, state: State) -> Appearance:
        """Count one observation. Returns `appearance` itself unless a class has been split."""
        self._count(appearance, state)
        self._observations += 1
        if self._observations % SPLIT_AFTER_OBSERVATIONS:
            return appearance
        specs = appearance.classes
        for cls in self._motions:
            if (poses := self._foreign_poses(cls, specs[cls])) and (names := free_names(specs)):
                # The class's poses get new numbers, so what was counted of them is void.
                del self._motions[cls]
                self._turns = {turn for turn in self._turns if turn[0] != cls}
                self._poses = {}
                kept, new = _divided(specs[cls], poses)
                return replace(appearance, classes={**specs, cls: kept, names[0]: new})
        return appearance

    def _count(self, appearance: Appearance, state: State) -> None:
        varied = {cls for cls, spec in appearance.classes.items() if len(spec.shapes) > 1}
        varied.discard(self._player)
        before, self._poses, velocities = self._poses, {}, state.velocities
        for o in state.objects:
            if o.cls not in varied:
                continue
            key, pose = o[:2], int(o.get("pose"))
            self._poses[key] = pose
            if key not in before:  # It has no velocity yet.
                continue
            self._turns.add((o.cls, before[key], pose))
            motions = self._motions.setdefault(o.cls, {})
            motion = motions.get(pose) or motions.setdefault(pose, _Motion())
            vx, vy = velocities[key]
            motion.sightings += 1
            motion.across += abs(vx)
            motion.down += abs(vy)

    def _foreign_poses(self, cls: str, spec: ClassSpec) -> set[int]:
        """The numbers of the poses that are of something other than the class's first; or none."""
        outlines = [*map(parse_outline, spec.shapes)]
        sets = DisjointSet(range(len(outlines)))
        for turned, one, other in self._turns:
            if turned == cls and one in sets and other in sets:
                sets.merge(one, other)
        for number, outline in enumerate(outlines):
            if (mirrored := outline.mirrored()) in outlines:
                sets.merge(number, outlines.index(mirrored))
        parts = [(poses, self._total(cls, poses)) for poses in sorted(sets.subsets(), key=min)]
        parts = [part for part in parts if part[1].sightings >= SPLIT_AFTER_OBSERVATIONS]
        for (own, own_motion), (other, motion) in combinations(parts, 2):
            shapes = ([outlines[number] for number in sorted(poses)] for poses in (own, other))
            if motion.differs_from(own_motion) or not _any_resemble(*shapes):
                return set(other)
        return set()

    def _total(self, cls: str, poses: set[int]) -> _Motion:
        motions = [motion for pose, motion in self._motions[cls].items() if pose in poses]
        return _Motion(
            sum(motion.sightings for motion in motions),
            sum(motion.across for motion in motions),
            sum(motion.down for motion in motions),
        )


def _any_resemble(some: list[Outline], others: list[Outline]) -> bool:
    table = pose_table(others)
    return any(resembles(np.array(each.rows()[: each.h]), each.w, table) for each in some)


def _divided(spec: ClassSpec, poses: set[int]) -> tuple[ClassSpec, ClassSpec]:
    """The class without these poses, and a class that has only them."""
    kept = tuple(shape for number, shape in enumerate(spec.shapes) if number not in poses)
    moved = tuple(shape for number, shape in enumerate(spec.shapes) if number in poses)
    return replace(spec, shapes=kept), replace(spec, shapes=moved, body=None)

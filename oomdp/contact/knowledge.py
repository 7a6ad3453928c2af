"""All that the contact model has learned, and its JSON."""

from collections import defaultdict
from itertools import product
from typing import Any, NamedTuple

import msgspec

from oomdp.contact.footholds import Footholds, Stand
from oomdp.contact.holds import Attempt, Holds
from oomdp.contact.motion import Motion, SavedMotion
from oomdp.contact.regions import Event, Regions
from oomdp.contact.tally import Tally
from oomdp.contact.touch import Touch
from oomdp.core.domain import Domain
from oomdp.core.paths import FreePaths, Path
from oomdp.core.transition import Vector
from oomdp.kool.partition import Class, PartitionLearner

Spread = tuple[tuple[int, float], ...]
"""The chance of ending so many pixels to the right of where a path leads."""

# Counted as seen beside the real slips, so that a margin is kept even where none has been needed.
_IMAGINED = {-1: 0.05, 0: 20.0, 1: 0.05}
_LEAST = {-2: 2e-4, -1: 2e-3, 1: 2e-3, 2: 2e-4}
MAX_SLIP = 3
OVERRUN = -1
"""In place of an action: how far any move has run on into the next action, in its own direction."""
_CLASSES: dict[int, Class] = {dx: frozenset([dx]) for dx in range(-MAX_SLIP, MAX_SLIP + 1)}


class Slip(NamedTuple):
    """`action` ended `dx` pixels off its path. `holder` is what the player let go of, or ""."""

    action: int
    holder: str
    dx: int


def way_of(path: Path) -> int:
    """1 if a path leads to the right, -1 if to the left, or else 0."""
    return (path[-1][0] > 0) - (path[-1][0] < 0)


Fact = Touch | Event | Stand | Attempt | Slip


class _Saved(msgspec.Struct):
    paths: Any
    motions: dict[str, SavedMotion]
    levels: list[tuple[int, float]]
    tried: list[tuple[int, Vector]]
    harmless: list[tuple[Touch, int]]
    events: list[tuple[Event, int]]
    stands: list[tuple[Stand, int]]
    attempts: list[tuple[Attempt, int]]
    slips: list[tuple[Slip, int]]


class Knowledge:
    """`levels` has each height at which the player can walk, with what it has been worth.

    `tried` has where an action was taken without showing its free path.
    """

    def __init__(self, domain: Domain) -> None:
        self.paths = FreePaths(domain.player, quorum=2)
        self.motions: dict[str, Motion] = {}
        self.levels: dict[int, float] = {}
        self.tried: set[tuple[int, Vector]] = set()
        self.regions = Regions()
        self.footholds = Footholds(self.regions)
        self.holds = Holds()
        self.slips: Tally[Slip] = Tally()

    @property
    def home(self) -> int | None:
        """The level that has brought the most reward and new screens."""
        best = max(self.levels, key=lambda y: self.levels[y], default=None)
        return best if best is not None and self.levels[best] > 0 else None

    def floor(self, y: int) -> int | None:
        """The first level at or below `y`."""
        return min((level for level in self.levels if level >= y), default=None)

    def add(self, fact: Fact, times: int = 1) -> bool:
        """Count a fact, or take it back. True if a prediction may have changed."""
        if isinstance(fact, Stand):
            return self.footholds.add(fact, times)
        if isinstance(fact, Attempt):
            return self.holds.add(fact, times)
        if isinstance(fact, Slip):
            return self.slips.add(fact, times)
        return self.regions.add(fact, times)

    def spread(self, action: int, holder: str) -> Spread:
        """An action's own slips, and then its overrun: where it ends must be safe to go on from."""
        path = self.paths.get(action)
        way = way_of(path) if path and not holder else 0
        chances: defaultdict[int, float] = defaultdict(float)
        overruns = self._slips(OVERRUN, "", {0: 20.0}) if way else [(0, 1.0)]
        for (dx, p), (more, q) in product(self._slips(action, holder, _IMAGINED), overruns):
            chances[max(-MAX_SLIP, min(dx + way * more, MAX_SLIP))] += p * q
        off = {
            dx: least for dx in _CLASSES if dx and (least := max(chances[dx], _LEAST.get(dx, 0)))
        }
        return ((0, 1 - sum(off.values())), *off.items())

    def _slips(
        self, action: int, holder: str, imagined: dict[int, float]
    ) -> list[tuple[int, float]]:
        """A slip is seen for what it is, so each is a class of its own to the partition learner."""
        learner = PartitionLearner(0, {_CLASSES[dx]: n for dx, n in imagined.items()})
        classes = tuple(_CLASSES.values())
        for slip, n in self.slips:
            if slip[:2] == (action, holder):
                learner.learn(classes, _CLASSES[slip.dx], n)
        return list(zip(_CLASSES, learner.predict(classes) or ()))

    def to_json(self) -> dict[str, Any]:
        regions = self.regions.regions.values()
        saved = _Saved(
            self.paths.to_json(),
            {cls: SavedMotion.of(motion) for cls, motion in self.motions.items()},
            list(self.levels.items()),
            sorted(self.tried),
            sorted(pair for region in regions for pair in region.harmless.counts.items()),
            list(self.regions.events.counts.items()),
            list(self.footholds.stands.counts.items()),
            list(self.holds.attempts.counts.items()),
            list(self.slips.counts.items()),
        )
        data: dict[str, Any] = msgspec.to_builtins(saved)
        return data

    def restore(self, data: dict[str, Any]) -> None:
        saved = msgspec.convert(data, _Saved)
        self.paths.restore(saved.paths)
        self.motions = {cls: motion.load() for cls, motion in saved.motions.items()}
        self.levels, self.tried = dict(saved.levels), set(saved.tried)
        for facts in (saved.harmless, saved.events, saved.stands, saved.attempts, saved.slips):
            for fact, times in facts:
                self.add(fact, times)

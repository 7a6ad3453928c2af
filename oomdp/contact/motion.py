"""Learning how each class moves: still, steadily, after the player, or in a cycle."""

from dataclasses import dataclass, field

import msgspec

from oomdp.contact.cycles import Cycle, Layout, distance, find_cycle
from oomdp.contact.history import LONGEST, History, Velocity, velocity
from oomdp.core.state import Obj

# A swing looks steady over fewer ticks than this.
_STEADY_TICKS = 24
_GLITCHES = 2
_WATCHES = 2


@dataclass
class Motion:
    """The ways in which a class has moved. On any one screen it moves in one of them.

    `rest` is the most ticks that it has stood still through a whole visit to a screen, and
    `watched` how often a long look at it has explained nothing.
    """

    velocities: list[Velocity] = field(default_factory=list)
    chase: float = 0.0
    cycle: Cycle | None = None
    rest: int = 0
    watched: int = 0

    @property
    def worth_watching(self) -> bool:
        return self.watched < _WATCHES and not (self.cycle or self.chase or self.velocities)

    @property
    def may_rest(self) -> bool:
        return self.rest > (self.cycle.longest_rest + 1 if self.cycle else 0)


class SavedMotion(msgspec.Struct):
    velocities: list[Velocity]
    chase: float
    cycle: tuple[float, list[Layout], int] | None
    rest: int
    watched: int

    @staticmethod
    def of(m: Motion) -> "SavedMotion":
        cycle = (m.cycle.period, list(m.cycle.layouts), m.cycle.tolerance) if m.cycle else None
        return SavedMotion(m.velocities, m.chase, cycle, m.rest, m.watched)

    def load(self) -> Motion:
        if self.cycle and not (self.cycle[0] > 0 and self.cycle[1]):
            raise ValueError("a cycle is empty")
        cycle = self.cycle and Cycle(*self.cycle)
        return Motion(self.velocities, self.chase, cycle, self.rest, self.watched)


def is_still(looks: list[Layout]) -> bool:
    """Whether the looks agree with the last, but for a passing glitch or two of the detector."""
    odd = sum(look != looks[-1] and distance(look, looks[-1]) > 0 for look in looks)
    return odd <= min(_GLITCHES, len(looks) // 8) and not distance(looks[0], looks[-1])


def learn_rest(motions: dict[str, Motion], history: History) -> None:
    """Note what stood still throughout the visit that `history` holds."""
    for cls, looks in history.looks.items():
        if looks[-1] and is_still(looks):
            motion = motions.setdefault(cls, Motion())
            motion.rest = max(motion.rest, len(looks))


def learn_motion(motions: dict[str, Motion], history: History) -> bool:
    """Try to explain each class that is moving. True if something was learned."""
    learned = False
    for cls, looks in history.looks.items():
        motion = motions.setdefault(cls, Motion())
        if len(looks) < _STEADY_TICKS or motion.cycle or motion.chase or is_still(looks):
            continue
        tracks = [history.track(o, LONGEST) for o in looks[-1]]
        tracks = [track for track in tracks if len(track) >= max(_STEADY_TICKS, len(looks) - 8)]
        steady = [velocity(track) for track in tracks if _is_steady(track)]
        for v in steady:
            if any(v) and not any(is_near(v, known) for known in motion.velocities):
                motion.velocities.append((round(v[0] * 8) / 8, round(v[1] * 8) / 8))
                learned = True
        if any(map(any, steady)):
            continue
        if tracks and (speed := _chase(tracks[0], history.players, looks[-1][0])):
            motion.chase, motion.velocities, learned = speed, [], True
        elif motion.worth_watching and (cycle := find_cycle(looks, LONGEST)):
            motion.cycle, learned = cycle, True
        elif motion.worth_watching and len(looks) == LONGEST:
            motion.watched, learned = motion.watched + 1, True
    return learned


def is_near(a: Velocity, b: Velocity, slack: float = 0.15) -> bool:
    return abs(a[0] - b[0]) <= slack and abs(a[1] - b[1]) <= slack


def _is_steady(track: list[tuple[int, int]]) -> bool:
    (vx, vy), (x0, y0) = velocity(track), track[0]
    return all(is_near(at, (x0 + vx * i, y0 + vy * i), 1.5) for i, at in enumerate(track))


def _chase(track: list[tuple[int, int]], players: list[Obj | None], o: Obj) -> float:
    """The speed at which a track has kept heading for the player, or 0 if it has not."""
    steps = [
        (after[0] - before[0]) * (1 if gap > 0 else -1)
        for before, after, player in zip(track, track[1:], players[-len(track) :])
        if player and abs(gap := player.x + player.w / 2 - before[0] - o.w / 2) > o.w
    ]
    if len(steps) < _STEADY_TICKS or min(steps) < 0 or max(steps) - min(steps) > 1:
        return 0.0
    return round(sum(steps) / len(steps) * 4) / 4

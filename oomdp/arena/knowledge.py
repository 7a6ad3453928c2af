"""All that has been learned of a game on one screen."""

from typing import Any

import msgspec

from oomdp.arena.ground import Ground, Saved
from oomdp.arena.ledger import Ledger
from oomdp.arena.motion import Motion, Walls
from oomdp.arena.rebounds import Bump, Meeting, Meetings
from oomdp.arena.steering import KNOWN_AFTER, Sample, Steering
from oomdp.core.domain import Domain

# Ticks of a longer macro than this are taken to be like its last.
_MAX_STROKES = 8


class _Saved(msgspec.Struct):
    lengths: dict[int, int]
    samples: dict[int, list[Sample]]
    ground: Saved
    motions: dict[str, Motion]
    bumps: dict[str, dict[str, Bump]]
    meetings: dict[str, list[Meeting]]
    ledger: Ledger


class Knowledge:
    """`lengths` has each action's ticks. `steering` and `walls` change only at a `refit`."""

    def __init__(self, domain: Domain, saved: Any = None) -> None:
        empty = _Saved({}, {}, Saved(None, []), {}, {}, {}, Ledger())
        data = empty if saved is None else msgspec.convert(saved, _Saved, str_keys=True)
        self.domain, self.lengths, self.samples = domain, data.lengths, data.samples
        self.ground, self.motions, self.bumps = Ground(data.ground), data.motions, data.bumps
        self.meetings = {cls: Meetings(seen) for cls, seen in data.meetings.items()}
        self.ledger = data.ledger
        self.refit()

    def refit(self) -> None:
        self.steering = Steering(self.samples)
        self._walls = {cls: tuple(map(m.wall, range(4))) for cls, m in self.motions.items()}
        self.known = {a for a in self.lengths if len(self.samples.get(a, ())) >= KNOWN_AFTER}

    def stroke(self, action: int, tick: int) -> int:
        return action + self.domain.action_count * min(tick, _MAX_STROKES - 1)

    def walls(self, cls: str) -> Walls:
        return self._walls.get(cls, (None,) * 4)

    def bump(self, cls: str, other: str) -> Bump:
        return self.bumps.get(cls, {}).get(other) or Bump()

    def to_json(self) -> dict[str, Any]:
        meetings = {cls: each.seen for cls, each in self.meetings.items()}
        parts = self.motions, self.bumps, meetings, self.ledger
        saved = _Saved(self.lengths, self.samples, self.ground.save(), *parts)
        return dict(msgspec.json.decode(msgspec.json.encode(saved)))

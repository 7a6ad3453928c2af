"""Learning which actions send a shot, and how meters change."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median, pvariance
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from oomdp.dynamics.conditions import relevant_terms
from oomdp.dynamics.rulebook import MeterLaw, Shot

DELAYS, KEPT_PRESSES, KEPT_LAUNCHES = 3, 120, 40
_LEAST_LAUNCHES, _LEAST_SHARE = 3, 0.3
_FACINGS: tuple[Literal["left", "right"], ...] = "left", "right"
METER_TICKS, _KEPT_SPANS = 8, 200


class Press(NamedTuple):
    """An action with no shot in flight. `ways` has the side that one left by at each delay, or -1."""

    facing: int
    ways: tuple[int, ...]


class Launch(NamedTuple):
    """A shot's class, first place from the player's middle, mean velocity and size."""

    cls: str
    dx: float
    dy: float
    vx: float
    vy: float
    w: float
    h: float


def fit_shots(
    presses: Mapping[int, Sequence[Press]], launches: Mapping[int, Sequence[Launch]], names: Sequence[str]
) -> list[Shot]:
    """`presses` are by action, and `launches` by side."""
    if not presses or not launches:
        return []
    rates = [
        {a: sum(p.ways[delay] >= 0 for p in each) / (len(each) + 2) for a, each in presses.items()}
        for delay in range(DELAYS)
    ]
    # The true delay is the one at which actions differ most.
    delay = max(range(DELAYS), key=lambda delay: pvariance(rates[delay].values()))
    least = max(_LEAST_SHARE * max(rates[delay].values()), 2 * min(rates[delay].values()), 0.15)
    senders: dict[tuple[int, int], dict[str, int]] = {}
    for action in (a for a in sorted(presses) if rates[delay][a] >= least):
        sent = Counter((p.facing, p.ways[delay]) for p in presses[action] if p.ways[delay] >= 0)
        mask = relevant_terms(frozenset(sent.items()), 1)
        for facing in (0, 1) if mask else (-1,):
            ways = Counter[int]()
            for (faced, way), n in sent.items():
                ways[way] += n * (facing in (-1, faced))
            way, count = ways.most_common(1)[0]
            if count >= 2 and len(launches.get(way, ())) >= _LEAST_LAUNCHES:
                senders.setdefault((way, facing), {})[names[action]] = count
    shots = []
    for (way, facing), actions in sorted(senders.items()):
        classes, *columns = zip(*launches[way])
        dx, dy, vx, vy, w, h = (round(median(column), 1) for column in columns)
        shots.append(
            Shot(
                actions=tuple(actions),
                cls=Counter(classes).most_common(1)[0][0],
                facing=_FACINGS[facing] if facing >= 0 else None,
                offset=(dx, dy),
                velocity=(vx, vy),
                size=(w, h),
                delay=delay,
                count=sum(actions.values()),
            )
        )
    return shots


class MeterEvidence(msgspec.Struct):
    """`spans` has the shots sent in some ticks, and the meter's change over them."""

    spans: list[tuple[int, int]] = []

    def add(self, shots: int, change: int) -> None:
        self.spans = [*self.spans[-_KEPT_SPANS:], (shots, change)]

    def law(self, meter: str) -> MeterLaw:
        shots, changes = np.array(self.spans, float).T
        # A refill is far from the usual change.
        usual = np.abs(changes - np.median(changes)) <= 2 + 3 * np.median(np.abs(changes))
        design = np.column_stack([np.full(len(shots), METER_TICKS), shots])[usual]
        fit = np.linalg.solve(design.T @ design + np.eye(2), design.T @ changes[usual])
        per_tick, per_shot = fit.round(2).tolist()
        return MeterLaw(meter=meter, per_tick=per_tick, per_shot=per_shot, count=int(usual.sum()))

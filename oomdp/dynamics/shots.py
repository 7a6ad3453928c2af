"""Learning which actions send a shot, and how meters change."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median, pvariance
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from oomdp.dynamics.conditions import relevant_terms
from oomdp.dynamics.rulebook import SIDES, MeterLaw, Shot

DELAYS, KEPT_PRESSES, KEPT_LAUNCHES = 3, 120, 40
_LEAST_LAUNCHES, _LEAST_RATE = 3, 0.12
# As shares of the best action's rate of shots: the least of any that shoots, and what is sure.
_LEAST_SHARE, _SURE_SHARE = 0.2, 0.6
_FACINGS: tuple[Literal["left", "right"], ...] = "left", "right"
METER_TICKS, _KEPT_SPANS = 8, 400


class Press(NamedTuple):
    """An action with no shot in flight. `ways` has the side that one left by, by delay, or -1."""

    facing: int
    earlier: tuple[int, ...]
    ways: tuple[int, ...]


class Launch(NamedTuple):
    """A shot's class, first place from the player's middle, mean velocity and size.

    `aslant` says that he was moving across its way, which blurs where it began.
    """

    cls: str
    dx: float
    dy: float
    vx: float
    vy: float
    w: float
    h: float
    aslant: bool = False


def fit_shots(
    presses: Mapping[int, Sequence[Press]],
    launches: Mapping[int, Sequence[Launch]],
    names: Sequence[str],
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
    top = max(rates[delay].values())
    sure = {action for action, rate in rates[delay].items() if rate > _SURE_SHARE * top}
    senders: dict[tuple[int, int], dict[str, int]] = {}
    for action in sorted(presses):
        # A shot may show late, and then belongs to an earlier action.
        own = [p for p in presses[action] if action in sure or sure.isdisjoint(p.earlier)]
        # One that he moves along with may be hidden by him at first.
        hidden = action not in sure and delay + 1 < DELAYS
        late = delay + (hidden and rates[delay + 1][action] > _SURE_SHARE * top)
        sent = Counter((p.facing, p.ways[late]) for p in own if p.ways[late] >= 0)
        if sent.total() / (len(own) + 2) < max(_LEAST_SHARE * top, _LEAST_RATE):
            continue
        mask = relevant_terms(frozenset(sent.items()), 1)
        usual = {facing: _commonest(sent, facing) for facing in (0, 1)}
        if not mask or usual[0][0] == usual[1][0]:
            usual = {-1: _commonest(sent, -1)}
        for facing, (way, count) in usual.items():
            if count >= 2 and len(launches.get(way, ())) >= _LEAST_LAUNCHES:
                senders.setdefault((way, facing), {})[names[action]] = count
    shots = []
    for (way, facing), actions in sorted(senders.items()):
        plain = [launch for launch in launches[way] if not launch.aslant]
        classes, *columns, _ = zip(*(plain if len(plain) >= _LEAST_LAUNCHES else launches[way]))
        dx, dy, vx, vy, w, h = (round(median(column), 1) for column in columns)
        shots.append(
            Shot(
                actions=tuple(actions),
                cls=Counter(classes).most_common(1)[0][0],
                facing=_FACINGS[facing] if facing >= 0 else None,
                offset=(dx, dy),
                velocity=(vx, 0) if way < 2 else (0, vy),
                size=(w, h),
                delay=delay,
                count=sum(actions.values()),
            )
        )
    return shots


def _commonest(sent: Counter[tuple[int, int]], facing: int) -> tuple[int, int]:
    """The usual way of a shot, and its count, for one facing or with -1 for either."""
    ways = Counter[int]()
    for (faced, way), n in sent.items():
        ways[way] += n * (facing in (-1, faced))
    return ways.most_common(1)[0]


class MeterEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """`spans` has the shots sent in some ticks, the meter's change over them, and a bit for each
    side of his range that the player was then at.
    """

    spans: list[tuple[int, int, int]] = []

    def add(self, shots: int, change: int, sides: int) -> None:
        self.spans = [*self.spans[-_KEPT_SPANS:], (shots, change, sides)]

    def law(self, meter: str) -> MeterLaw:
        shots, changes, sides = np.array(self.spans).T
        # A refill is far from the usual change.
        usual = np.abs(changes - np.median(changes)) <= 2 + 3 * np.median(np.abs(changes))
        design = np.column_stack([np.full(len(shots), METER_TICKS), shots])[usual]
        fit = np.linalg.solve(design.T @ design + np.eye(2), design.T @ changes[usual])
        per_tick, per_shot = fit.round(2).tolist()
        refilled = sides[~usual & (changes * per_tick < 0)]
        where = [
            s for i, s in enumerate(SIDES) if 2 * (refilled >> i & 1).sum() > len(refilled) > 2
        ]
        always = [s for i, s in enumerate(SIDES) if 2 * (sides >> i & 1).sum() > len(sides)]
        refills = next((side for side in where if side not in always), None)
        return MeterLaw(
            meter=meter,
            refills=refills,
            per_tick=per_tick,
            per_shot=per_shot,
            count=int(usual.sum()),
        )

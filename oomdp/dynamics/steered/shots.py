"""Learning which actions fire a shot, and how it flies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median, pvariance
from typing import NamedTuple

from oomdp.core.jit import X
from oomdp.dynamics.conditions import relevant_terms
from oomdp.dynamics.rulebook import Shot
from oomdp.dynamics.rulebook.steered import FACINGS
from oomdp.dynamics.screen import axis_of

# A shot may show in the tick of its action, or up to this many ticks from it.
DELAYS = 3
KEPT_PRESSES = 120
KEPT_LAUNCHES = 40
NO_SHOT = -1
_EITHER_FACING = -1
_LEAST_LAUNCHES = 3
# An action fires if at least this share of its presses do, and this share of the best action's.
_LEAST_RATE = 0.12
_LEAST_SHARE_OF_BEST = 0.2
# An action surely fires if its rate is over this share of the best action's.
_SURE_SHARE_OF_BEST = 0.6


class Press(NamedTuple):
    """One tick of an action while no shot was in flight.

    Attributes:
        facing: 0 if the player faced left, and 1 if right.
        earlier: The actions of the two ticks before.
        sides: For each delay, the side that a shot which appeared then flew to, or `NO_SHOT`.
    """

    facing: int
    earlier: tuple[int, ...]
    sides: tuple[int, ...]


class Launch(NamedTuple):
    """One shot's class, first offset from the player's middle, mean velocity and size.

    `blurred` says that the player was moving across its way, so that the offset is less exact.
    """

    cls: str
    dx: float
    dy: float
    vx: float
    vy: float
    w: float
    h: float
    blurred: bool = False


def fit_shots(
    presses: Mapping[int, Sequence[Press]],
    launches: Mapping[int, Sequence[Launch]],
    names: Sequence[str],
) -> list[Shot]:
    """A law for each side that shots fly to. `presses` are by action, and `launches` by side."""
    if not presses or not launches:
        return []
    rates = [_rates(presses, delay) for delay in range(DELAYS)]
    # The true delay is the one at which actions differ most.
    delay = max(range(DELAYS), key=lambda each: pvariance(rates[each].values()))
    counts: dict[tuple[int, int], dict[str, int]] = {}
    for action in sorted(presses):
        for facing, (side, count) in _shots_of(action, presses[action], rates, delay).items():
            if count >= 2 and len(launches.get(side, ())) >= _LEAST_LAUNCHES:
                counts.setdefault((side, facing), {})[names[action]] = count
    return [
        _law(side, facing, by_action, launches[side], delay)
        for (side, facing), by_action in sorted(counts.items())
    ]


def _rates(presses: Mapping[int, Sequence[Press]], delay: int) -> dict[int, float]:
    """By action, the share of its presses after which a shot appeared at this delay."""
    return {
        action: sum(press.sides[delay] != NO_SHOT for press in own) / (len(own) + 2)
        for action, own in presses.items()
    }


def _shots_of(
    action: int, presses: Sequence[Press], rates: list[dict[int, float]], delay: int
) -> dict[int, tuple[int, int]]:
    """By facing, the side that an action fires to and how often it has. Empty if it does not."""
    best = max(rates[delay].values())
    sure = {other for other, rate in rates[delay].items() if rate > _SURE_SHARE_OF_BEST * best}
    if action not in sure:
        # A shot that shows late belongs to an earlier action.
        presses = [press for press in presses if sure.isdisjoint(press.earlier)]
        # A shot that the player moves along with may be hidden behind it at first.
        if delay + 1 < DELAYS and rates[delay + 1][action] > _SURE_SHARE_OF_BEST * best:
            delay += 1
    fired = Counter((p.facing, p.sides[delay]) for p in presses if p.sides[delay] != NO_SHOT)
    if fired.total() / (len(presses) + 2) < max(_LEAST_SHARE_OF_BEST * best, _LEAST_RATE):
        return {}
    left, right = _commonest_side(fired, 0), _commonest_side(fired, 1)
    if relevant_terms(frozenset(fired.items()), 1) and left[0] != right[0]:
        return {0: left, 1: right}
    return {_EITHER_FACING: _commonest_side(fired, _EITHER_FACING)}


def _commonest_side(fired: Counter[tuple[int, int]], facing: int) -> tuple[int, int]:
    sides = Counter[int]()
    for (faced, side), count in fired.items():
        sides[side] += count if facing in (faced, _EITHER_FACING) else 0
    return sides.most_common(1)[0]


def _law(
    side: int, facing: int, counts: dict[str, int], launches: Sequence[Launch], delay: int
) -> Shot:
    exact = [launch for launch in launches if not launch.blurred]
    classes, *numbers, _ = zip(*(exact if len(exact) >= _LEAST_LAUNCHES else launches))
    dx, dy, vx, vy, w, h = (round(median(column), 1) for column in numbers)
    return Shot(
        actions=tuple(counts),
        cls=Counter(classes).most_common(1)[0][0],
        facing=None if facing == _EITHER_FACING else FACINGS[facing],
        offset=(dx, dy),
        velocity=(vx, 0) if axis_of(side) == X else (0, vy),
        size=(w, h),
        delay=delay,
        count=sum(counts.values()),
    )

"""The single numbers of the player's physics, such as its speed of falling, from their samples."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from oomdp.core.domain import Domain
from oomdp.dynamics.platformer.facts import FATAL, SURVIVED, Measure
from oomdp.dynamics.platformer.simulator.body import AT_REST, MAX_SLIP_PIXELS, SLIP_CASES
from oomdp.dynamics.platformer.simulator.laws import NO_SLIPS
from oomdp.dynamics.platformer.simulator.world import NEAR_PIXELS, OFF_SCREEN
from oomdp.dynamics.platformer.terrain import colour_number
from oomdp.dynamics.rulebook import Body, Floor, Gravity
from oomdp.dynamics.screen import BOTTOM, LEFT, RIGHT, SIDES, TOP

LEAST_STEERING_TICKS = 12  # It takes this many samples to tell whether the stick steers a flight.
_LEAST_STEERING_PIXELS = 0.5  # A smaller mean is only noise.
_LEAST_LAG_SAMPLES = 8  # One sample of the lag is as coarse as a step is short.
# These are by the size of a slip in pixels. They keep a margin even where none has been needed.
_SLIP_PSEUDO_COUNTS = {0: 20, 1: 0.05, 2: 0}
_LEAST_SLIP_CHANCES = {0: 0, 1: 2e-3, 2: 2e-4}


class Measurements(NamedTuple):
    """All the samples of `Measure`. `cases` gives those of one name, as `by_case` has them."""

    cases: Callable[[str], dict[int, Counter[float]]]

    def values(self, name: str, case: int = 0) -> Counter[float]:
        """Return how often each value has been seen."""
        return self.cases(name).get(case) or Counter()


def by_case(measures: Counter[Measure]) -> dict[int, Counter[float]]:
    """Sort the samples of one name into their cases."""
    cases: dict[int, Counter[float]] = {}
    for measure, times in measures.items():
        cases.setdefault(measure.case, Counter())[measure.value] = times
    return cases


def fit_body(measured: Measurements, domain: Domain, count: int) -> Body:
    """Fit each action's least length, and the range within which the player has been."""
    lengths = {name: measured.values("ticks", action) for action, name in enumerate(domain.actions)}
    return Body(
        ticks={name: int(min(seen)) for name, seen in lengths.items() if seen},
        range=(
            max(measured.values("reach", RIGHT), default=OFF_SCREEN),
            min(measured.values("reach", LEFT), default=-OFF_SCREEN),
            max(measured.values("reach", BOTTOM), default=OFF_SCREEN),
            min(measured.values("reach", TOP), default=-OFF_SCREEN),
        ),
        count=count,
    )


def fit_gravity(measured: Measurements) -> Gravity:
    """Fit falls, steering, lag, slips and exits."""
    survived, fatal = measured.values("drop", SURVIVED), measured.values("drop", FATAL)
    safe, speeds = max(survived, default=0), measured.values("falls")
    return Gravity(
        falls=_median(speeds) if speeds else Gravity().falls,
        safe=safe,
        deadly=min((drop for drop in fatal if drop > safe + NEAR_PIXELS), default=None),
        steers=_steering(measured.values("steers")),
        lag=_lag(measured.values("lag")),
        slips=tuple(
            NO_SLIPS if case == AT_REST else _slip_chances(measured.values("slip", case))
            for case in range(SLIP_CASES)
        ),
        runs_on=any(len(lengths) > 1 for lengths in measured.cases("ticks").values()),
        exits=tuple(SIDES[int(side)] for side in sorted(measured.values("exit"))),
        setbacks=measured.values("setback").total(),
        count=survived.total() + fatal.total(),
    )


def with_depth(floor: Floor, measured: Measurements) -> Floor:
    """Give a floor the depth at which the feet usually are in its colour."""
    depths = measured.values("depth", colour_number(floor.colour)) if floor.colour else None
    return replace(floor, depth=int(_median(depths))) if depths else floor


def _steering(samples: Counter[float]) -> float:
    if samples.total() < LEAST_STEERING_TICKS:
        return 0
    mean = sum(dx * times for dx, times in samples.items()) / samples.total()
    return round(mean, 2) if mean >= _LEAST_STEERING_PIXELS else 0


def _lag(samples: Counter[float]) -> float:
    """Return the median share, which counts for nothing until there are enough samples."""
    lag = min(max(_median(samples), 0), 1) if samples else 0
    return lag if samples.total() >= _LEAST_LAG_SAMPLES else 0


def _slip_chances(samples: Counter[float]) -> tuple[float, float, float, float, float]:
    """Return the chance of each slip. That of none takes up what the least chances add."""
    slips = range(-MAX_SLIP_PIXELS, MAX_SLIP_PIXELS + 1)
    counts = np.array([_SLIP_PSEUDO_COUNTS[abs(slip)] + samples[slip] for slip in slips])
    least = [_LEAST_SLIP_CHANCES[abs(slip)] for slip in slips]
    chances = np.maximum(counts / counts.sum(), least).round(4)
    chances[MAX_SLIP_PIXELS] = round(1 - chances.sum() + chances[MAX_SLIP_PIXELS], 4)
    return tuple(chances.tolist())


def _median(samples: Counter[float]) -> float:
    """Return the lower median of one sample or more."""
    below, total = 0, samples.total()
    for value in sorted(samples):
        below += samples[value]
        if 2 * below >= total:
            break
    return value

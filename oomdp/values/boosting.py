"""The compiled steps of fitting a sum of rules to returns: one new rule, or one rule's weights."""

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted
from oomdp.values.experience import CUT, GOES_ON, LAST_BIN

_MOST_TERMS = 4


@compiled
def grow(
    bins: Array,
    columns: Array,
    labels: Array,
    steps: Array,
    sums: Array,
    ridge: float,
    price: float,
) -> Array:
    """The terms, as a column and its first and last bin, that pick out the most error.

    `sums` has each of the `steps`' gradient and curvature. Terms are added greedily, while each
    lessens the squared error by more than its `price`. A label is tested only for equality.
    """
    terms, found, count = np.zeros((_MOST_TERMS, 3), np.int64), 0, len(steps)
    histogram, totals = np.zeros((LAST_BIN + 1, 2), np.float32), np.zeros((LAST_BIN + 1, 3))
    best = sums[:, 0].sum() ** 2 / (sums[:, 1].sum() + ridge)
    for term in terms:
        best, term[0] = best + price, -1
        for column in columns:
            _count(bins[column], steps[:count], sums, histogram)
            gain, first, last = _best_range(histogram, totals, labels[column], ridge, best)
            if first:
                best, term[0], term[1], term[2] = gain, column, first, last
        if term[0] < 0:
            break
        found, before, count = found + 1, count, 0
        for i in range(before):
            if term[1] <= bins[term[0], steps[i]] <= term[2]:
                steps[count], sums[count, 0], sums[count, 1] = steps[i], sums[i, 0], sums[i, 1]
                count += 1
    return terms[:found]


@uncounted
def _count(bins: Array, steps: Array, sums: Array, histogram: Array) -> None:
    histogram[:] = 0
    for i in range(len(steps)):
        at = bins[steps[i]]
        histogram[at, 0] += sums[i, 0]
        histogram[at, 1] += sums[i, 1]


@uncounted
def _best_range(
    histogram: Array, totals: Array, label: bool, ridge: float, best: float
) -> tuple[float, int, int]:
    """The gain, and first and last bin, of the best range; the first is 0 unless it beats `best`.

    One that reaches the least or greatest value seen is left open there.
    """
    used = first = last = 0
    for at in range(1, len(histogram)):
        if histogram[at, 1] > 0:
            used += 1
            totals[used, 0] = totals[used - 1, 0] + histogram[at, 0]
            totals[used, 1], totals[used, 2] = totals[used - 1, 1] + histogram[at, 1], at
    for a in range(used):
        for b in range(a + 1, a + 2 if label else used + (a > 0)):
            gradient, curvature = totals[b, 0] - totals[a, 0], totals[b, 1] - totals[a, 1] + ridge
            if gradient**2 > best * curvature:
                best = gradient**2 / curvature
                first = int(totals[a + 1, 2]) if a or label else 1
                last = int(totals[b, 2]) if b < used or label else LAST_BIN
    return best, first, last


@compiled
def members(bins: Array, terms: Array) -> Array:
    """The steps at which all the terms hold."""
    holds = np.ones(bins.shape[1], np.bool_)
    for column, first, last in terms:
        row, low, high = bins[column], np.uint8(first), np.uint8(last)
        for i in range(len(holds)):
            holds[i] &= (row[i] >= low) & (row[i] <= high)
    return np.flatnonzero(holds).astype(np.uint32)


@uncounted
def refit(
    steps: Array, pressed: Array, weights: Array, errors: Array, ridge: float, rate: float
) -> float:
    """Move a rule's `weights` towards the least squares, and take that out of `errors`.

    They are what it adds at its `steps`, and what more where its buttons were `pressed`. The
    second is judged within those steps alone. Returns the squared error that the rule accounts for.
    """
    total = own = presses = 0.0
    for i in steps:
        total, own, presses = total + errors[i], own + errors[i] * pressed[i], presses + pressed[i]
    count = len(steps)
    share = presses / max(count, 1)
    spread = presses * (1 - share) + ridge
    more = rate * (own - share * total - ridge * weights[1]) / spread
    mean = weights[0] + share * weights[1]
    base = rate * (total - ridge * mean) / (count + ridge) - share * more
    weights[0], weights[1] = weights[0] + base, weights[1] + more
    for i in steps:
        errors[i] -= base + more * pressed[i]
    if presses:
        return float(weights[1] ** 2 * spread)
    return float(weights[0] ** 2 * (count + ridge) * (1 - 0.9 * count / len(errors)))


@uncounted
def add(steps: Array, weights: Array, values: Array, worths: Array) -> None:
    for i in steps:
        values[i] += weights[0]
        worths[i] += weights[1]


@compiled
def errors_of(
    taken: Array, onward: Array, rewards: Array, ends: Array, discount: float, trace: float
) -> Array:
    """Each step's λ-return, less the value of the action `taken`. λ is `trace`.

    `onward` is the value of each step's scene. Nothing follows a death or the game's end.
    """
    returns = taken.copy()
    for i in range(len(taken) - 2, -1, -1):
        if ends[i] != CUT:
            later = (1 - trace) * onward[i + 1] + trace * returns[i + 1]
            returns[i] = rewards[i] + discount * later * (ends[i] == GOES_ON)
    return np.asarray(returns - taken)

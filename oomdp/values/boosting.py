"""The compiled steps of fitting a sum of rules to returns: one new rule, or one rule's weights."""

import numpy as np

from oomdp.core.jit import Array, compiled, no_refcounts, record_type
from oomdp.values.replay import CUT, GOES_ON, LAST_BIN

BIN_TEST = record_type(column=np.int64, first=np.int64, last=np.int64)
"""The test that the feature in `column` is in the bins from `first` to `last`."""
_BIN_SUMS = record_type(gradient=np.float32, curvature=np.float32)
_RUNNING_SUMS = record_type(gradient=float, curvature=float, bin=np.int64)
# A rule that holds nearly everywhere says little that the rule with no test does not.
_UBIQUITY_PENALTY = 0.9


@compiled
def grow_rule(
    bins: Array,
    columns: Array,
    is_label: Array,
    steps: Array,
    gradients: Array,
    curvatures: Array,
    max_tests: int,
    ridge: float,
    price: float,
) -> Array:
    """The `BIN_TEST`s of the given `columns` that pick out the most error among `steps`.

    Tests are added greedily, while each lessens the squared error by more than its `price`.
    `steps` and their `gradients` and `curvatures` are overwritten.
    """
    tests: Array = np.zeros(max_tests, BIN_TEST)
    count = len(steps)
    histogram, running = np.zeros(LAST_BIN + 1, _BIN_SUMS), np.zeros(LAST_BIN + 1, _RUNNING_SUMS)
    best_gain = gradients.sum() ** 2 / (curvatures.sum() + ridge)
    for found, test in enumerate(tests):
        best_gain += price
        for column in columns:
            _fill(histogram, bins[column], steps[:count], gradients, curvatures)
            gain, first, last = _best_range(histogram, running, is_label[column], ridge, best_gain)
            if first:
                best_gain, test.column, test.first, test.last = gain, column, first, last
        if not test.first:
            return tests[:found]
        # Only the steps that pass this test are left for the next.
        before, count = count, 0
        for i in range(before):
            if test.first <= bins[test.column, steps[i]] <= test.last:
                steps[count] = steps[i]
                gradients[count], curvatures[count] = gradients[i], curvatures[i]
                count += 1
    return tests


@no_refcounts
def _fill(histogram: Array, bins: Array, steps: Array, gradients: Array, curvatures: Array) -> None:
    for sums in histogram:
        sums.gradient = sums.curvature = 0
    for i in range(len(steps)):
        sums = histogram[bins[steps[i]]]
        sums.gradient += gradients[i]
        sums.curvature += curvatures[i]


@no_refcounts
def _best_range(
    histogram: Array, running: Array, is_label: bool, ridge: float, best_gain: float
) -> tuple[float, int, int]:
    """The gain, first bin and last bin of the best range. The bins are 0 unless it is a new best.

    A label's range is one bin. Any other that reaches the least or greatest value seen is left
    open at that end.
    """
    used = first = last = 0
    for index in range(1, len(histogram)):
        if histogram[index].curvature > 0:
            used += 1
            running[used].gradient = running[used - 1].gradient + histogram[index].gradient
            running[used].curvature = running[used - 1].curvature + histogram[index].curvature
            running[used].bin = index
    for start in range(used):
        # The range of all the bins would test nothing.
        furthest = used if start else used - 1
        for end in range(start + 1, (start + 1 if is_label else furthest) + 1):
            gradient = running[end].gradient - running[start].gradient
            curvature = running[end].curvature - running[start].curvature + ridge
            if gradient**2 > best_gain * curvature:
                best_gain = gradient**2 / curvature
                first = running[start + 1].bin if start or is_label else 1
                last = running[end].bin if end < used or is_label else LAST_BIN
    return best_gain, first, last


@compiled
def steps_passing(bins: Array, tests: Array) -> Array:
    """The steps that pass all the `tests`."""
    passes = np.ones(bins.shape[1], np.bool_)
    for test in tests:
        row, first, last = bins[test.column], np.uint8(test.first), np.uint8(test.last)
        for i in range(len(passes)):
            passes[i] &= (row[i] >= first) & (row[i] <= last)
    return np.flatnonzero(passes).astype(np.uint32)


@no_refcounts
def refit_rule(
    steps: Array,
    pressed: Array,
    errors: Array,
    base: float,
    extra: float,
    ridge: float,
    rate: float,
) -> tuple[float, float, float]:
    """Move a rule's two weights towards the least squares, and take the change out of `errors`.

    The rule adds `base` at its `steps`, and `extra` more where its buttons were `pressed`. `extra`
    is judged within those steps alone. Returns both, and the squared error that they account for.
    """
    total = total_pressed = presses = 0.0
    for i in steps:
        total += errors[i]
        total_pressed += errors[i] * pressed[i]
        presses += pressed[i]
    count = len(steps)
    share = presses / max(count, 1)
    curvature = presses * (1 - share) + ridge
    extra_change = rate * (total_pressed - share * total - ridge * extra) / curvature
    mean = base + share * extra
    base_change = rate * (total - ridge * mean) / (count + ridge) - share * extra_change
    for i in steps:
        errors[i] -= base_change + extra_change * pressed[i]
    base, extra = base + base_change, extra + extra_change
    if presses:
        return base, extra, extra**2 * curvature
    return base, extra, base**2 * (count + ridge) * (1 - _UBIQUITY_PENALTY * count / len(errors))


@no_refcounts
def add_rule(steps: Array, base: float, extra: float, values: Array, extras: Array) -> None:
    """Add a rule's weights to the `values` and `extras` of its `steps`."""
    for i in steps:
        values[i] += base
        extras[i] += extra


@compiled
def return_errors(
    taken: Array, onward: Array, rewards: Array, ends: Array, discount: float, trace_decay: float
) -> Array:
    """Each step's λ-return, less the value of the action `taken` there.

    `onward` is the value of each step's scene. A step that a time limit cut off has no error.
    """
    returns = taken.copy()
    for i in range(len(taken) - 2, -1, -1):
        if ends[i] == GOES_ON:
            later = (1 - trace_decay) * onward[i + 1] + trace_decay * returns[i + 1]
            returns[i] = rewards[i] + discount * later
        elif ends[i] != CUT:
            returns[i] = rewards[i]
    return np.asarray(returns - taken)

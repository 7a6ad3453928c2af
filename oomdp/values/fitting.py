"""The compiled steps of one round of fitting: Q(λ) targets, and gradient descent towards them."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, Record, compiled, inlined, record_type
from oomdp.values.network import OF_SUM, Weights, backward, evaluate, forward, value_of
from oomdp.values.replay import CUT, DIED, GOES_ON, STRETCH_STEPS
from oomdp.values.vectors import WIDTH, add_scaled, dot, load, plus_scaled, zero_rows
from oomdp.values.vocabulary import MAX_TRUE_TERMS

TARGET = record_type(stretch=np.int32, step=np.int32, value=np.float32)
"""The value that the action of one step should have."""

# A reward counts as the square root of its size in usual rewards, up to this.
_LARGEST_REWARD = 4.0
# An error counts as at most this, as in the Huber loss.
_LARGEST_ERROR = np.float32(2)
_BATCH_STEPS = 64
# The usual size of the gradient is a mean over about this many steps.
_SCALE_STEPS = 5000
# Adam's settings, for the layers.
_LAYER_RATE, _MOMENTUM, _SQUARES_MEMORY, _EPSILON = 5e-4, 0.9, 0.999, 1e-4
_LAYER_DECAY = 0.05


class Objective(NamedTuple):
    """What a return is made of. `unit` is the usual reward in points; the rest are settings."""

    unit: float
    discount: float
    trace_decay: float
    life_cost: float
    novelty_bonus: float
    action_gap: float


class Optimiser(NamedTuple):
    """Running statistics of the gradient, which change in place.

    `means` and `squares` are Adam's moments for the layers, and `gradient` is that of a batch.
    `scale` has one number: the mean square of the gradient in an embedding.
    """

    means: Array
    squares: Array
    gradient: Array
    scale: Array


def new_optimiser(rows: int) -> Optimiser:
    """For layers of so many rows."""
    return Optimiser(zero_rows(rows), zero_rows(rows), zero_rows(rows), np.array([_EPSILON]))


@compiled
def targets_of(
    weights: Weights,
    heads: Array,
    steps: Array,
    stretches: Array,
    rarities: Array,
    objective: Objective,
    space: Array,
) -> Array:
    """A `TARGET` for each step of these `stretches` of `steps`: Peng's λ-return.

    An action that is not the best loses a share of what it lacks once more, which widens the action
    gap (Bellemare et al., 2016). `rarities` has, by term, 1 over the steps at which it has held.
    """
    targets: Array = np.empty(len(stretches) * STRETCH_STEPS, TARGET)
    values, count = np.empty(len(heads), np.float32), 0
    for stretch in stretches:
        later_return = later_best = 0.0
        for at in range(STRETCH_STEPS, -1, -1):
            step = steps[stretch, at]
            evaluate(weights, heads, step.terms[: step.count], space, values)
            best = values.max()
            if at == STRETCH_STEPS or step.end == CUT:
                later_return = later_best = best
                continue
            gain = _shaped_reward(step, objective)
            if step.end == GOES_ON:
                gain += objective.novelty_bonus * _novelty(steps[stretch, at + 1], rarities)
                later = later_best + objective.trace_decay * (later_return - later_best)
                gain += objective.discount**step.ticks * later
            later_return, later_best = gain, best
            target = targets[count]
            target.stretch, target.step = stretch, at
            target.value = gain - objective.action_gap * (best - values[step.action])
            count += 1
    return targets[:count]


@inlined
def _novelty(step: Record, rarities: Array) -> float:
    """Large if some term has seldom held, as with the pseudo-counts of Martin et al. (2017)."""
    total = 0.0
    for i in range(step.count):
        total += rarities[step.terms[i]]
    return float(np.sqrt(total))


@inlined
def _shaped_reward(step: Record, objective: Objective) -> float:
    """A step's reward in usual rewards, less the cost of a life that it lost."""
    size = min(np.sqrt(abs(step.reward) / objective.unit), _LARGEST_REWARD)
    reward = float(np.sign(step.reward) * size)
    return reward - objective.life_cost if step.end == DIED else reward


@compiled
def descend(
    weights: Weights,
    heads: Array,
    steps: Array,
    targets: Array,
    rates: Array,
    dropout: float,
    optimiser: Optimiser,
    space: Array,
    seed: int,
) -> None:
    """Move `weights` towards each target in turn, with some of its terms dropped at random.

    A term's embedding moves at once, by its entry in `rates` for a gradient of the usual size.
    The layers move after each batch.
    """
    kept = np.empty(MAX_TRUE_TERMS, np.uint16)
    scale, noise = np.float32(1 / (1 - dropout)), np.uint64(seed)
    for number, target in enumerate(targets):
        step = steps[target.stretch, target.step]
        count, noise = _drop_out(step, dropout, noise, kept)
        factor = forward(weights, kept[:count], scale, space)
        error = value_of(weights.layers, heads[step.action], space) - target.value
        error = min(max(error, -_LARGEST_ERROR), _LARGEST_ERROR)
        backward(weights.layers, heads[step.action], error, factor, space, optimiser.gradient)
        of_sum = load(space, OF_SUM)
        square = dot(of_sum, of_sum) / WIDTH
        optimiser.scale[0] += (square - optimiser.scale[0]) / _SCALE_STEPS
        downhill = np.float32(-1 / np.sqrt(optimiser.scale[0] + _EPSILON**2))
        for term in kept[:count]:
            add_scaled(weights.embeddings, term, of_sum, downhill * rates[term])
        if (number + 1) % _BATCH_STEPS == 0 or number + 1 == len(targets):
            _adam_step(weights.layers, optimiser)


@inlined
def _drop_out(step: Record, dropout: float, noise: np.uint64, kept: Array) -> tuple[int, np.uint64]:
    """Copy the terms that are not dropped to `kept`. Returns their number, and the next `noise`."""
    count, threshold = 0, np.uint64(dropout * (1 << 32))
    for i in range(step.count):
        # A linear congruential generator, which needs no call out of this loop.
        noise = noise * np.uint64(6364136223846793005) + np.uint64(1)
        kept[count] = step.terms[i]
        count += 1 if noise >> np.uint64(32) >= threshold else 0
    return count, noise


@inlined
def _adam_step(layers: Array, optimiser: Optimiser) -> None:
    """One step of AdamW. It leaves the gradient at 0."""
    means, squares, gradient, _ = optimiser
    single = np.float32
    for row in range(len(layers)):
        for unit in range(WIDTH):
            slope = gradient[row, unit]
            mean = means[row, unit] + single(1 - _MOMENTUM) * (slope - means[row, unit])
            # The epsilon keeps both moments from sinking to subnormal numbers, which are slow.
            square = single(_SQUARES_MEMORY) * squares[row, unit] + single(_EPSILON**3)
            square += single(1 - _SQUARES_MEMORY) * slope * slope
            means[row, unit], squares[row, unit] = mean + single(_EPSILON**4), square
            change = mean / (np.sqrt(square) + single(_EPSILON))
            change += single(_LAYER_DECAY) * layers[row, unit]
            layers[row, unit] -= single(_LAYER_RATE) * change
            gradient[row, unit] = 0


@compiled
def move_towards(average: Array, fitted: Array, share: np.float32) -> None:
    """Move each row of `average` by this share of the way to that of `fitted`."""
    for row in range(len(average)):
        lead = plus_scaled(load(fitted, row), load(average, row), np.float32(-1))
        add_scaled(average, row, lead, share)

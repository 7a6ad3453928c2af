"""A small network from the terms that hold to each action's value, and its gradient.

Each term has a row of weights, its *embedding*. Those of the terms that hold are added up,
normalised and rectified, and go through one more layer. A *head* reads a number from both layers.
An action's value is a sum of heads, which it shares with the actions that press the same buttons.
"""

from typing import NamedTuple

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, count_bits, inlined, no_refcounts
from oomdp.dynamics.history import Joystick
from oomdp.values.vectors import (
    WIDTH,
    Single,
    add_scaled,
    dot,
    load,
    plus_scaled,
    store,
    zero_rows,
)

# The rows of `layers`: two biases, the second layer's matrix, and then two rows for each head.
_FIRST_BIAS, _SECOND_BIAS, _MATRIX = range(3)
_HEADS = _MATRIX + WIDTH
# The heads: the state's, three for each axis of the stick, two for fire, and each action's own.
_STATE_HEAD, _MIDDLE_X_HEAD, _MIDDLE_Y_HEAD, _NO_FIRE_HEAD, _FIRST_OWN_HEAD = 0, 2, 5, 7, 9
# An action's own head has the least data, so it counts for less and learns more slowly.
_HEAD_SHARES = np.array([1, 1, 1, 1, 0.5], np.float32)
# The rows of a workspace. The last three are gradients.
_SUM, _FIRST, _SECOND, _HEAD_VALUES, _OF_FIRST, _OF_SECOND, OF_SUM = range(7)
_ONE, _ZERO = np.float32(1), np.float32(0)
# Added to the mean square by which the sum is normalised, so that a weak sum stays weak.
_SOFTENING = np.float32(0.25)


class Weights(NamedTuple):
    """Both are (row, WIDTH). `embeddings` has a row for each term."""

    embeddings: Array
    layers: Array


def heads_of(domain: Domain) -> Array:
    """(action, 5): the heads whose sum is each action's value."""
    sticks = (Joystick.of(domain.pressed(action)) for action in range(len(domain.actions)))
    return np.array(
        [
            (_STATE_HEAD, _MIDDLE_X_HEAD + x, _MIDDLE_Y_HEAD + y, _NO_FIRE_HEAD + fire, own)
            for own, (x, y, fire) in enumerate(sticks, _FIRST_OWN_HEAD)
        ]
    )


def layer_rows(actions: int) -> int:
    """The number of rows in `layers`."""
    return _HEADS + 2 * (_FIRST_OWN_HEAD + actions)


def initial_layers(actions: int, rng: np.random.Generator) -> Array:
    """Random `layers`, with which every value is near 0."""
    layers = zero_rows(layer_rows(actions))
    layers[_FIRST_BIAS] = 0.1
    layers[_MATRIX:_HEADS] = rng.normal(0, (2 / WIDTH) ** 0.5, (WIDTH, WIDTH))
    layers[_HEADS:] = rng.normal(0, 0.01, layers[_HEADS:].shape)
    return layers


def new_workspace() -> Array:
    """The scratch rows that `forward` and `backward` work in."""
    return zero_rows(OF_SUM + 1)


@inlined
def forward(weights: Weights, terms: Array, scale: Single, space: Array) -> Single:
    """Compute both layers in `space`, from `scale` times the sum of these terms' embeddings.

    Returns the factor by which the sum was normalised.
    """
    embeddings, layers = weights
    total = load(layers, _FIRST_BIAS)
    for term in terms:
        total = plus_scaled(total, load(embeddings, term), scale)
    store(space, _SUM, total)
    factor = _ONE / np.sqrt(dot(total, total) / np.float32(WIDTH) + _SOFTENING)
    for unit in range(WIDTH):
        space[_SUM, unit] *= factor
        space[_FIRST, unit] = max(space[_SUM, unit], _ZERO)
    second, active = load(layers, _SECOND_BIAS), _active_units(space)
    while active:
        unit, active = _take_lowest(active)
        second = plus_scaled(second, load(layers, _MATRIX + unit), space[_FIRST, unit])
    store(space, _SECOND, second)
    for unit in range(WIDTH):
        space[_SECOND, unit] = max(space[_SECOND, unit], _ZERO)
    return np.float32(factor)


@inlined
def _active_units(space: Array) -> np.uint64:
    """A bit for each unit of the first layer that is above 0. Testing each in turn is slower."""
    bits = np.uint64(0)
    for unit in range(WIDTH):
        bits |= np.uint64(space[_FIRST, unit] > 0) << np.uint64(unit)
    return bits


@inlined
def _take_lowest(bits: np.uint64) -> tuple[int, np.uint64]:
    """The number of the lowest bit that is set, and the other bits."""
    below = bits - np.uint64(1)
    return count_bits(~bits & below), bits & below


@inlined
def _head_value(layers: Array, head: int, space: Array) -> Single:
    row = _HEADS + 2 * head
    of_first = dot(load(layers, row), load(space, _FIRST))
    return of_first + dot(load(layers, row + 1), load(space, _SECOND))


@inlined
def value_of(layers: Array, heads: Array, space: Array) -> Single:
    """After `forward`, the value of the action that has these heads."""
    value = _ZERO
    for i in range(len(heads)):
        value += _HEAD_SHARES[i] * _head_value(layers, heads[i], space)
    return value


@no_refcounts
def evaluate(weights: Weights, heads: Array, terms: Array, space: Array, values: Array) -> None:
    """Write each action's value into `values`. `heads` is (action, 5)."""
    forward(weights, terms, _ONE, space)
    for head in range(_FIRST_OWN_HEAD):
        space[_HEAD_VALUES, head] = _head_value(weights.layers, head, space)
    for action in range(len(heads)):
        value = _HEAD_SHARES[-1] * _head_value(weights.layers, heads[action, -1], space)
        for i in range(len(_HEAD_SHARES) - 1):
            value += space[_HEAD_VALUES, heads[action, i]]
        values[action] = value


@inlined
def backward(
    layers: Array, heads: Array, error: Single, factor: Single, space: Array, gradient: Array
) -> None:
    """After `forward`, add the gradient of half the squared `error` in `layers` to `gradient`.

    The gradient in the sum of the embeddings is left in the row `OF_SUM` of `space`.
    """
    for unit in range(WIDTH):
        space[_OF_FIRST, unit] = space[_OF_SECOND, unit] = _ZERO
    for i in range(len(heads)):
        row, share = _HEADS + 2 * heads[i], _HEAD_SHARES[i] * error
        add_scaled(space, _OF_FIRST, load(layers, row), share)
        add_scaled(space, _OF_SECOND, load(layers, row + 1), share)
        add_scaled(gradient, row, load(space, _FIRST), share)
        add_scaled(gradient, row + 1, load(space, _SECOND), share)
    for unit in range(WIDTH):
        space[_OF_FIRST, unit] = space[_OF_FIRST, unit] if space[_FIRST, unit] > 0 else _ZERO
        space[_OF_SECOND, unit] = space[_OF_SECOND, unit] if space[_SECOND, unit] > 0 else _ZERO
    of_second, active = load(space, _OF_SECOND), _active_units(space)
    add_scaled(gradient, _SECOND_BIAS, of_second, _ONE)
    while active:
        unit, active = _take_lowest(active)
        add_scaled(gradient, _MATRIX + unit, of_second, space[_FIRST, unit])
        space[_OF_FIRST, unit] += dot(load(layers, _MATRIX + unit), of_second)
    along = dot(load(space, _OF_FIRST), load(space, _SUM)) / np.float32(WIDTH)
    for unit in range(WIDTH):
        space[OF_SUM, unit] = (space[_OF_FIRST, unit] - along * space[_SUM, unit]) * factor
    add_scaled(gradient, _FIRST_BIAS, load(space, OF_SUM), _ONE)

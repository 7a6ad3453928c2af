"""The replay buffer: the latest steps of play, with their features in bins of one byte."""

import zlib
from functools import cached_property
from math import inf
from typing import NamedTuple

import msgspec
import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.values.features import BINS, COLOUR, OF_CLASS, OF_PLAYER, POSE, RELATION_KIND, width_for
from oomdp.values.terms import FeatureTest

BLOCK_STEPS = 200
_MOST_BLOCK_BYTES = 1 << 24
# Bin 0 is for what is not in sight.
LAST_BIN = 255
# What follows a step: the next one, a lost life, a time limit, or the end of the game.
GOES_ON, DIED, CUT, ENDED = range(4)

IS_LABEL = np.array([isinstance(bins, str) for bins in BINS])
_IS_COLOUR = np.array([bins == COLOUR for bins in BINS])
_COUNT_KIND = len(OF_PLAYER) + list(OF_CLASS).index("count")


def _bin_edges() -> Array:
    """By kind of feature, the least value of each bin from the second on. A pose is its own bin."""
    table = np.full((len(BINS), LAST_BIN), inf)
    for row, bins in zip(table, BINS):
        edges = range(1, LAST_BIN) if isinstance(bins, str) else bins
        row[: len(edges)] = edges
    return table


_EDGES = _bin_edges()


class Block(msgspec.Struct, dict=True, forbid_unknown_fields=True):
    """Up to `BLOCK_STEPS` steps in a row.

    `data` has their bins step by step. Once it is full it is `packed`: by column, and compressed.
    """

    data: bytes = b""
    actions: list[int] = []
    rewards: list[float] = []
    ends: list[int] = []
    packed: bool = False

    def bins(self) -> Array:
        """(column, step). Raises ValueError if the block is damaged."""
        if self.packed:
            return self._unpacked
        return np.frombuffer(self.data, np.uint8).reshape(len(self.ends), -1).T

    @cached_property
    def _unpacked(self) -> Array:
        try:
            data = zlib.decompressobj().decompress(self.data, _MOST_BLOCK_BYTES)
        except zlib.error as error:
            raise ValueError(error) from None
        return np.frombuffer(data, np.uint8).reshape(-1, BLOCK_STEPS)


class ReplayBatch(NamedTuple):
    """All the steps of the full blocks. `bins` is (column, step), and `kinds` is by column."""

    bins: Array
    kinds: Array
    actions: Array
    rewards: Array
    ends: Array


class ReplayBuffer(msgspec.Struct, dict=True, forbid_unknown_fields=True):
    """`palette` has the colours in the order in which they were first seen. Each has a bin."""

    blocks: list[Block] = []
    palette: list[float] = []

    def add(
        self, features: Array, kinds: Array, action: int, reward: float, end: int, kept_steps: int
    ) -> bool:
        """Add a step, and drop the blocks before the last `kept_steps`. True if it fills one."""
        if not self.blocks or self.blocks[-1].packed:
            self.blocks = [*self.blocks[-(kept_steps // BLOCK_STEPS) :], Block()]
        block, palette = self.blocks[-1], self._palette_array
        bins, colours = _to_bins(features, kinds, palette, len(self.palette))
        self.palette += palette[len(self.palette) : colours].tolist()
        if len(block.data) != len(bins) * len(block.ends):  # The game has a new class.
            block.data = _resized(block.bins(), kinds).T.tobytes()
        block.data += bins.tobytes()
        block.actions.append(action)
        block.rewards.append(reward)
        block.ends.append(end)
        if len(block.ends) == BLOCK_STEPS:
            block.data, block.packed = zlib.compress(block.bins().tobytes(), 1), True
        return block.packed

    def batch(self, kinds: Array) -> ReplayBatch:
        """The full blocks, with a feature of each of these `kinds`."""
        full = [block for block in self.blocks if block.packed]
        return ReplayBatch(
            np.concatenate([_resized(block.bins(), kinds) for block in full], axis=1),
            kinds,
            np.array([action for block in full for action in block.actions]),
            np.array([reward for block in full for reward in block.rewards], float),
            np.array([end for block in full for end in block.ends]),
        )

    def test_of(self, kinds: Array, column: int, first: int, last: int) -> FeatureTest:
        """The test that a feature is in the bins from `first` to `last`."""
        kind = kinds[column]
        if BINS[kind] == COLOUR:
            return FeatureTest(column, self.palette[first - 1], self.palette[first - 1])
        if BINS[kind] == POSE:
            return FeatureTest(column, first - 1, first - 1)
        edges = -inf, *_EDGES[kind].tolist()
        return FeatureTest(column, edges[first - 1], edges[last] - 1)

    def check(self, action_count: int, relations: int) -> None:
        """Raise ValueError unless each step of each block is whole."""
        for block in self.blocks:
            width, steps = block.bins().shape
            whole = steps == len(block.actions) == len(block.rewards) == len(block.ends)
            of_classes = width - width_for(0, relations)
            whole &= of_classes >= 0 and of_classes % (len(OF_CLASS) + relations) == 0
            if not (whole and set(block.actions) <= set(range(action_count))):
                raise ValueError("a block of the replay buffer has steps that are not whole")
        if len(self.palette) >= LAST_BIN:
            raise ValueError("the replay buffer has too many colours")

    @cached_property
    def _palette_array(self) -> Array:
        """`palette`, with room for compiled code to add to it."""
        return np.pad(np.array(self.palette, float), (0, LAST_BIN - 1 - len(self.palette)))


def _resized(bins: Array, kinds: Array) -> Array:
    """(column, step), with these columns. A class that was added later was not in sight."""
    width = len(kinds)
    if len(bins) >= width:
        return bins[:width]
    # An absent class has its count and relations of 0 in bin 1, and its other features in bin 0.
    absent = np.isin(kinds[len(bins) :], (_COUNT_KIND, RELATION_KIND)).astype(np.uint8)
    return np.vstack([bins, np.tile(absent[:, None], bins.shape[1])])


@compiled
def _to_bins(features: Array, kinds: Array, palette: Array, colours: int) -> tuple[Array, int]:
    """Each feature's bin. New colours are added to the first `colours` of `palette`.

    Also returns how many colours there are then.
    """
    bins = np.zeros(len(features), np.uint8)
    for column, value in enumerate(features):
        if np.isnan(value):
            continue
        index = 0
        if _IS_COLOUR[kinds[column]]:
            while index < colours and palette[index] != value:
                index += 1
            if index == len(palette):
                continue
            palette[index], colours = value, max(colours, index + 1)
        else:
            while index < LAST_BIN - 1 and _EDGES[kinds[column], index] <= value:
                index += 1
        bins[column] = 1 + index
    return bins, colours

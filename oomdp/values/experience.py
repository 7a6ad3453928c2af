"""The latest steps of play: binned features, the action, and what came of it."""

import zlib
from functools import cached_property
from math import inf
from typing import NamedTuple

import msgspec
import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.values.features import BINS, COLOUR, EACH, OWN, POSE, bins_of, kinds, width_for
from oomdp.values.terms import Range

BLOCK_STEPS, _KEPT_BLOCKS = 200, 150
_MOST_BLOCK_BYTES = 1 << 24
# Bin 0 is for what is not in sight.
LAST_BIN = 255
GOES_ON, DIED, CUT, ENDED = range(4)
LABELS = np.array([isinstance(bins, str) for bins in BINS])
_COLOURS = np.array([bins == COLOUR for bins in BINS])
# A pose is its own bin, and a colour is first turned into its number in the palette.
_NUMBERS = tuple(range(1, LAST_BIN))
_EDGES = np.full((len(BINS), LAST_BIN), inf)
for _row, _bins in zip(_EDGES, BINS):
    _edges = _NUMBERS if isinstance(_bins, str) else _bins
    _row[: len(_edges)] = _edges


class Block(msgspec.Struct, dict=True, forbid_unknown_fields=True):
    """Steps in a row. `data` has their bins, step by step, and is `packed` once it is full."""

    data: bytes = b""
    actions: list[int] = []
    rewards: list[float] = []
    ends: list[int] = []
    packed: bool = False

    @cached_property
    def bins(self) -> Array:
        """(column, step), of a packed block. Raises ValueError if it is damaged."""
        try:
            data = zlib.decompressobj().decompress(self.data, _MOST_BLOCK_BYTES)
        except zlib.error as error:
            raise ValueError(error) from None
        return np.frombuffer(data, np.uint8).reshape(-1, BLOCK_STEPS)

    def open_bins(self) -> Array:
        """(column, step), of a block that is not full yet."""
        return np.frombuffer(self.data, np.uint8).reshape(len(self.ends), -1).T


def _resized(bins: Array, width: int) -> Array:
    """(column, step), with `width` columns. A class that was added later was not in sight."""
    if len(bins) >= width:
        return bins[:width]
    # A count of 0 is bin 1, and the other features of an absent class are bin 0.
    counts = kinds(width)[len(bins) :] == len(OWN) + list(EACH).index("count")
    return np.vstack([bins, np.tile(counts[:, None], bins.shape[1])])


class Batch(NamedTuple):
    """`bins` is (column, step). `ends` says how each step is followed."""

    bins: Array
    actions: Array
    rewards: Array
    ends: Array


class Experience(msgspec.Struct, dict=True, forbid_unknown_fields=True):
    """`palette` has the colours in the order in which they were first seen."""

    blocks: list[Block] = []
    palette: list[float] = []

    def add(self, values: Array, action: int, reward: float, end: int) -> bool:
        """Keep a step with these features. True if it fills a block."""
        if not self.blocks or self.blocks[-1].packed:
            self.blocks = [*self.blocks[-_KEPT_BLOCKS:], Block()]
        block, palette = self.blocks[-1], self._palette
        bins, known = _binned(
            values, kinds(len(values)), _EDGES, _COLOURS, palette, len(self.palette)
        )
        self.palette += palette[len(self.palette) : known].tolist()
        if len(block.data) != len(bins) * len(block.ends):
            block.data = _resized(block.open_bins(), len(bins)).T.tobytes()
        block.data += bins.tobytes()
        block.actions.append(action)
        block.rewards.append(reward)
        block.ends.append(end)
        if len(block.ends) == BLOCK_STEPS:
            block.data, block.packed = zlib.compress(block.open_bins().tobytes(), 1), True
        return block.packed

    def check(self, action_count: int) -> None:
        """Raise ValueError unless each step of each block is whole."""
        for block in self.blocks:
            width, steps = (block.bins if block.packed else block.open_bins()).shape
            whole = steps == len(block.actions) == len(block.rewards) == len(block.ends)
            whole &= width >= width_for(0) and (width - width_for(0)) % len(EACH) == 0
            if not (whole and set(block.actions) <= set(range(action_count))):
                raise ValueError("a block of experience has steps that are not whole")
        if len(self.palette) >= LAST_BIN:
            raise ValueError("the experience has too many colours")

    @cached_property
    def _palette(self) -> Array:
        return np.pad(np.array(self.palette, float), (0, LAST_BIN - 1 - len(self.palette)))

    def batch(self, width: int) -> Batch:
        """The full blocks, with `width` features."""
        full = [block for block in self.blocks if block.packed]
        return Batch(
            np.concatenate([_resized(block.bins, width) for block in full], axis=1),
            np.array([action for block in full for action in block.actions]),
            np.array([reward for block in full for reward in block.rewards], float),
            np.array([end for block in full for end in block.ends]),
        )

    def range_of(self, column: int, first: int, last: int) -> Range:
        """The values of a feature that fall into these bins."""
        if bins_of(column) in (POSE, COLOUR):
            label = self.palette[first - 1] if bins_of(column) == COLOUR else first - 1
            return Range(column, label, label)
        edges = -inf, *_EDGES[kinds(column + 1)[column]].tolist()
        return Range(column, edges[first - 1], edges[last] - 1)


@compiled
def _binned(
    values: Array, kinds: Array, edges: Array, colours: Array, palette: Array, known: int
) -> tuple[Array, int]:
    """New colours are added to the `known` ones of `palette`, whose new number is returned."""
    bins = np.zeros(len(values), np.uint8)
    for column, value in enumerate(values):
        if np.isnan(value):
            continue
        number = 0
        if colours[kinds[column]]:
            while number < known and palette[number] != value:
                number += 1
            if number == len(palette):
                continue
            palette[number], known = value, max(known, number + 1)
        else:
            while number < LAST_BIN - 1 and edges[kinds[column], number] <= value:
                number += 1
        bins[column] = 1 + number
    return bins, known

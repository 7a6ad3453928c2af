"""Recorded play, and what its pixels say before any object is known."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Backdrop, Pair
from oomdp_perception.detection import Image
from oomdp_perception.sprites.compiled import CELL_PIXELS, encode
from oomdp_perception.sprites.segments import Pixels, name, pack

TICK = 4
_SAMPLE_FRAMES = 150
# Playfield fills this much of a row, and this share of its runs end on the edges of cells.
_BLOCK_ROW_SHARE, _ON_GRID_SHARE = 0.5, 0.9
_MAX_BLOCK_ROWS = 12


class Film:
    """Frames, run-length coded, with each tick's buttons. `starts` are episodes' first ticks.

    `events` are the ticks that brought a reward or changed the lives.
    """

    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        self.buttons: list[frozenset[str]] = []
        self.starts, self.events = [0], list[int]()
        self._frames: list[tuple[Pixels, NDArray[np.uint16]]] = []

    def add(self, frames: Sequence[Image], buttons: frozenset[str]) -> None:
        """Keep one tick."""
        self._frames += [encode(pack(rgb)) for rgb in frames]
        self.buttons.append(buttons)

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def ticks(self) -> int:
        return len(self.buttons)

    def pixels(self, frame: int) -> Pixels:
        return np.repeat(*self._frames[frame]).reshape(self.height, self.width)

    def picture(self, frame: int) -> Image:
        bgra = self.pixels(frame)[..., None].view(np.uint8)
        return np.ascontiguousarray(bgra[..., 2::-1])

    @cached_property
    def sampled(self) -> range:
        """Frames spread over the film, at an odd stride so that flicker is seen half the time."""
        return range(2 * TICK, len(self), len(self) // _SAMPLE_FRAMES // 2 * 2 + 1)

    @cached_property
    def samples(self) -> Pixels:
        """(frames, H, W): the `sampled` frames."""
        return np.stack([self.pixels(frame) for frame in self.sampled])

    @cached_property
    def colours(self) -> list[int]:
        """Every colour drawn, those that cover most of the screen first."""
        found, counts = np.unique(self.samples[::4, ::3, ::3], return_counts=True)
        every = np.unique(np.concatenate([colours for colours, _ in self._frames[::3]]))
        return list(
            dict.fromkeys([*found[np.argsort(-counts, kind="stable")].tolist(), *every.tolist()])
        )

    @cached_property
    def columns(self) -> Pair:
        """The first and last column that are ever anything but black."""
        lit = np.flatnonzero((self.samples & 0xFFFFFF).any(axis=(0, 1)))
        return (int(lit[0]), int(lit[-1])) if lit.size else (0, self.width - 1)

    def blocks(self) -> tuple[Backdrop, ...]:
        """Thin bands of playfield that lie stacked, over the commonest colour and apart from it."""
        from skimage.measure import label, regionprops

        first, found = self.samples[len(self.samples) // 20], []
        numbers = np.unique(first, return_inverse=True)[1].reshape(first.shape) + 1
        for region in regionprops(label(numbers, connectivity=1)):
            top, left, bottom, right = region.bbox
            colour = int(first[tuple(region.coords[0])])
            wide = _BLOCK_ROW_SHARE * self.width < right - left < self.columns[1] - self.columns[0]
            on_grid = left % CELL_PIXELS == right % CELL_PIXELS == 0
            solid = (
                region.extent > _ON_GRID_SHARE and CELL_PIXELS <= bottom - top <= _MAX_BLOCK_ROWS
            )
            if wide and on_grid and solid and colour != self.colours[0]:
                found.append(Backdrop(colour=name(colour), rows=(top, bottom - 1)))
        return tuple(found)

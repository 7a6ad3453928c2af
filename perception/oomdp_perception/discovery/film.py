"""Recorded play, and what its pixels say before any object is known."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Backdrop, Pair
from oomdp_perception.detection import Image
from oomdp_perception.sprites.runs import CELL_PIXELS, encode
from oomdp_perception.sprites.segments import Pixels, colour_name, pack

TICK = 4  # frames
_SAMPLE_FRAMES = 150
# A block spans this share of the screen's width, and fills this share of its own box.
_BLOCK_ROW_SHARE, _BLOCK_FILL_SHARE = 0.5, 0.9
_MAX_BLOCK_ROWS = 12


def last_frame(tick: int) -> int:
    """The number of a tick's last frame."""
    return TICK * (tick + 1) - 1


class Film:
    """Every frame of some play, run-length coded. Its length is in frames.

    `buttons` are those held in each tick, and `starts` are the first ticks of episodes.
    `events` are the ticks that brought a reward or changed the lives.
    """

    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        self.buttons: list[frozenset[str]] = []
        self.starts = [0]
        self.events: list[int] = []
        self._frames: list[tuple[Pixels, NDArray[np.uint16]]] = []

    def add(self, frames: Sequence[Image], buttons: frozenset[str]) -> None:
        """Append one tick's RGB frames, and the buttons that were held in it."""
        self._frames += [encode(pack(rgb)) for rgb in frames]
        self.buttons.append(buttons)

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def ticks(self) -> int:
        return len(self.buttons)

    def pixels(self, frame: int) -> Pixels:
        """The frame with this number, as colour codes."""
        return np.repeat(*self._frames[frame]).reshape(self.height, self.width)

    def picture(self, frame: int) -> Image:
        """The frame with this number, in RGB."""
        bgra = self.pixels(frame)[..., None].view(np.uint8)
        return np.ascontiguousarray(bgra[..., 2::-1])

    @cached_property
    def sampled(self) -> range:
        """Frames spread over the film, at an odd stride so that flicker is seen half the time."""
        return range(2 * TICK, len(self), len(self) // _SAMPLE_FRAMES // 2 * 2 + 1)

    @cached_property
    def samples(self) -> Pixels:
        """The `sampled` frames, as (frames, H, W)."""
        return np.stack([self.pixels(frame) for frame in self.sampled])

    @cached_property
    def colours(self) -> list[int]:
        """Every colour drawn, those that cover most of the screen first."""
        found, counts = np.unique(self.samples[::4, ::3, ::3], return_counts=True)
        every = np.unique(np.concatenate([colours for colours, _ in self._frames[::3]]))
        by_area = found[np.argsort(-counts, kind="stable")]
        return list(dict.fromkeys([*by_area.tolist(), *every.tolist()]))

    @cached_property
    def columns(self) -> Pair:
        """The first and last column that are ever anything but black."""
        lit = np.flatnonzero((self.samples & 0xFFFFFF).any(axis=(0, 1)))
        return (int(lit[0]), int(lit[-1])) if lit.size else (0, self.width - 1)

    def blocks(self) -> tuple[Backdrop, ...]:
        """The thin, wide bands of playfield, such as rows of bricks, for `screen.blocks`."""
        from skimage.measure import label, regionprops

        # An early frame has them whole, before play has broken them.
        early = self.samples[len(self.samples) // 20]
        first_column, last_column = self.columns
        found = []
        numbers = np.unique(early, return_inverse=True)[1].reshape(early.shape) + 1
        for region in regionprops(label(numbers, connectivity=1)):
            top, left, bottom, right = region.bbox
            colour = int(early[tuple(region.coords[0])])
            wide = _BLOCK_ROW_SHARE * self.width < right - left < last_column - first_column
            on_grid = left % CELL_PIXELS == right % CELL_PIXELS == 0
            thin = CELL_PIXELS <= bottom - top <= _MAX_BLOCK_ROWS
            solid = region.extent > _BLOCK_FILL_SHARE
            if wide and on_grid and thin and solid and colour != self.colours[0]:
                found.append(Backdrop(colour=colour_name(colour), rows=(top, bottom - 1)))
        return tuple(found)

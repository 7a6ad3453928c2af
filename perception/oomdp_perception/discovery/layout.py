"""The screen as a whole: where play is, what scrolls, and the bars among the displays."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Meter, Pair, Scroll
from oomdp_perception.discovery.control import SIGNIFICANT, against_stick
from oomdp_perception.discovery.families import CHANCE_ONE_IN, LASTING_TICKS
from oomdp_perception.discovery.film import Film, last_frame
from oomdp_perception.discovery.tracklets import PlacedSprite, Tracklet
from oomdp_perception.sprites.segments import colour_name
from oomdp_perception.tracking.scrolling import EDGE_COUNT, TALLY_SIZE, best_shift, tally_shifts

# A sprite within this many rows of the top or the bottom, beyond all travel, may be a display.
_MARGIN_ROWS = 24
# A display in the margin lasts for more than one tick in this many.
_DISPLAY_ONE_IN = 50
# A row in which sprites move this many times is surely a row of play.
_BUSY_ROW_MOVES = 24

# Scrolling is measured in bands of this many rows.
_BAND_ROWS = 6
# The bands that move together must span this many rows, and move in this share of the ticks.
_SCROLL_ROWS, _SCROLL_SHARE = 48, 0.03
# A band's changes must span this many columns. One sprite, however tall, changes only a few.
_SCROLL_COLUMNS = 48
# Two bands move together if their shifts agree in over this share of the ticks.
_AGREEING_SHARE = 0.6
# A shift that does not follow the stick is the view's only if it spans this share of the width.
_FULL_WIDTH_SHARE = 0.7

# A bar is at least this long, and is seen with at least this many lengths.
_BAR_PIXELS, _BAR_LENGTHS = 6, 3
# Its pixels have its colour in this share of frames or more, and fill this share of their box.
_BAR_SHOWN_SHARE, _BAR_FILL_SHARE = 0.01, 0.9
# In over this share of frames it is one solid block that begins at its fixed end.
_BAR_ANCHORED_SHARE = 0.95


def find_field(film: Film, tracklets: Sequence[Tracklet]) -> Pair:
    """The rows of play: all between the displays above and below everything that travels."""
    first, last = 0, film.height - 1
    moves = _moves_by_row(film, tracklets)
    busy = np.flatnonzero(moves >= min(_BUSY_ROW_MOVES, moves.max() / CHANCE_ONE_IN + 1))
    if not busy.size:
        return first, last
    top, bottom = int(busy[0]), int(busy[-1])
    displays = _DisplayTest(film, tracklets, moves, (top, bottom))
    for tracklet in tracklets:
        if tracklet.travels:
            continue
        _, placed, _ = max(tracklet.spans(), key=lambda span: span[-1])  # the longest lasting
        side = displays.side_of(tracklet, placed)
        if side == "above":
            first = max(first, min(placed.y + placed.h, top))
        elif side == "below":
            last = min(last, max(placed.y - 1, bottom))
    return first, last


def _moves_by_row(film: Film, tracklets: Sequence[Tracklet]) -> NDArray[np.float64]:
    """For each row, the number of moves of travelling sprites that cover it."""
    moves = np.zeros(film.height)
    for tracklet in tracklets:
        if tracklet.travels:
            for (_, placed), step in zip(tracklet.changes[1:], tracklet.steps):
                if placed.sprite.outline.pixels > 2 and (step.dx or step.dy):
                    moves[placed.y : placed.y + placed.h] += 1
    return moves


class _DisplayTest:
    """Tells whether a sprite that stays put is a display, such as the score, and on which side."""

    def __init__(
        self, film: Film, tracklets: Sequence[Tracklet], moves: NDArray[np.float64], busy: Pair
    ) -> None:
        self._film, self._busy = film, busy
        top, bottom = busy
        # The busy rows, widened as far as anything moves at all.
        quiet = np.flatnonzero(moves == 0)
        self._highest = max(quiet[quiet < top], default=-1) + 1
        self._lowest = min(quiet[quiet > bottom], default=film.height) - 1
        self._event_ticks = {tick + delay for tick in film.events for delay in range(-1, 3)}
        self._in_play = {
            placed.sprite
            for tracklet in tracklets
            for _, placed in tracklet.changes
            if top <= placed.y <= bottom - placed.h
        }
        travellers = [tracklet for tracklet in tracklets if tracklet.travels]
        self._moving_colours = {c for each in travellers for c in each.first.sprite.colours}
        self._visited = {(p.sprite.outline, p.y) for each in travellers for _, p in each.changes}

    def side_of(self, tracklet: Tracklet, placed: PlacedSprite) -> Literal["above", "below", None]:
        """Where it lies from the rows of play, if it is a display. `placed` is its usual form."""
        (_, middle), (top, bottom) = placed.middle, self._busy
        if min(middle, self._film.height - middle) <= _MARGIN_ROWS:
            is_display = self._is_fixture(tracklet, placed)
            above, below = middle < top, middle > bottom
        else:
            is_display = self._is_score(tracklet, placed)
            above, below = placed.y + placed.h < self._highest, placed.y > self._lowest + 1
        if is_display and above:
            return "above"
        return "below" if is_display and below else None

    def _is_fixture(self, tracklet: Tracklet, placed: PlacedSprite) -> bool:
        """Whether it lasts, and is no traveller that waits at the very edge of the rows of play."""
        if tracklet.duration <= self._film.ticks // _DISPLAY_ONE_IN:
            return False
        sprite, y, h, (top, bottom) = placed.sprite, placed.y, placed.h, self._busy
        if top - h < y <= bottom and self._moving_colours.intersection(sprite.colours):
            return False
        nearby = ((sprite.outline, row) for row in range(y - h + 1, y + h))
        return not sprite.outline.is_distinctive or self._visited.isdisjoint(nearby)

    def _is_score(self, tracklet: Tracklet, placed: PlacedSprite) -> bool:
        """Whether it changes with a reward or a life, and not all the time as a creature does.

        So does a prize, but that shows in play.
        """
        if tracklet.duration < LASTING_TICKS or placed.sprite in self._in_play:
            return False
        changes = {tracklet.end, *(tick for tick, _ in tracklet.changes)} - {self._film.ticks}
        with_events = len(changes & self._event_ticks)
        # One such change may be chance, unless it has been there from the start, as a life has.
        is_original = any(0 <= tracklet.start - at < LASTING_TICKS for at in self._film.starts)
        return with_events >= max(len(changes) // 2, 1 if is_original else 2)


def find_scroll(film: Film, field: Pair) -> tuple[Scroll | None, NDArray[np.int64]]:
    """What scrolls, and a (ticks, 2) array of the pixels by which the view moved in each tick.

    Bands of rows that shift as one over much of the screen are the view. A formation of sprites
    does that too, so the shift must follow the stick, or else span most of the field.
    """
    first, last = field
    bands = [(y, min(y + _BAND_ROWS - 1, last)) for y in range(first, last, _BAND_ROWS)]
    tallies, widths = _tally_bands(film, bands)
    for axis in (0, 1):
        together = _moving_together(tallies[axis])
        if not together:
            continue
        picture_shifts, _ = best_shift(tallies[axis][:, together].sum(axis=1))
        shifts = np.zeros((film.ticks, 2), np.int64)
        shifts[:, axis] = -picture_shifts
        (top, _), (_, bottom) = bands[together[0]], bands[together[-1]]
        width = np.median(widths[picture_shifts != 0][:, together]) if shifts.any() else 0
        everywhere = width > _FULL_WIDTH_SHARE * film.width and bottom - top > 0.5 * (last - first)
        if bottom - top < _SCROLL_ROWS:
            continue
        if everywhere or against_stick(film, -shifts) > SIGNIFICANT:
            rows = tuple(_adjacent_spans(bands, together))
            return Scroll(axis="x" if axis == 0 else "y", rows=rows), shifts
    return None, np.zeros((film.ticks, 2), np.int64)


def _tally_bands(film: Film, bands: list[Pair]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Tallies of shifts by (axis, tick, band), and the width that changed by (tick, band)."""
    tallies = np.zeros((2, film.ticks, len(bands), TALLY_SIZE), np.int32)
    widths = np.zeros((film.ticks, len(bands)))
    now = film.pixels(last_frame(0))
    for tick in range(1, film.ticks):
        before, now = now, film.pixels(last_frame(tick))
        changed = np.logical_or.reduceat(before != now, [top for top, _ in bands])
        left, right = changed.argmax(axis=1), film.width - changed[:, ::-1].argmax(axis=1)
        widths[tick] = right - left
        wide = np.flatnonzero(changed.any(axis=1) & (right - left > _SCROLL_COLUMNS))
        if len(wide) > 1:
            for axis in (0, 1):
                tallies[axis, tick, wide] = [
                    tally_shifts(before, now, *bands[i], axis) for i in wide
                ]
    return tallies, widths


def _moving_together(tallies: NDArray[np.int32]) -> list[int]:
    """From tallies by (tick, band), the most bands that shift as one whenever they change."""
    shifts, shares = best_shift(tallies.astype(np.int64))
    ticks_tallied = (tallies[..., EDGE_COUNT] > 0).sum(axis=0)
    rigid = ((shares > 0.5) & (shifts != 0)).sum(axis=0) > 0.5 * ticks_tallied
    best: list[int] = []
    for band in np.flatnonzero(rigid):
        moving = shifts[:, band] != 0
        if moving.mean() >= _SCROLL_SHARE:
            own, every = shifts[moving, band, None], shifts[moving]
            agree = (np.abs(every - own) <= 1) & (every != 0)
            together = np.flatnonzero((agree.mean(axis=0) > _AGREEING_SHARE) & rigid).tolist()
            best = max(best, together, key=len)
    return best


def _adjacent_spans(bands: list[Pair], chosen: list[int]) -> Iterator[Pair]:
    """The first and last row of each stretch of `chosen` bands that follow one another."""
    for is_chosen, stretch in groupby(range(len(bands)), key=lambda band: band in chosen):
        if is_chosen:
            rows = [row for band in stretch for row in bands[band]]
            yield rows[0], rows[-1]


def find_meters(film: Film, field: Pair) -> list[Meter]:
    """The bars outside the field: solid blocks of a colour that keep one end and move the other."""
    from skimage.measure import label, regionprops  # It is slow to import.

    first, last = field
    samples = film.samples.copy()
    samples[:, first : last + 1] = 0
    changing = (samples != samples[len(samples) // 2]).any(axis=0)
    by_row: dict[int, Meter] = {}
    for colour in np.unique(samples[:, changing]).tolist():
        shown = samples == colour
        for region in regionprops(label(shown.mean(axis=0) > _BAR_SHOWN_SHARE)):
            top, left, bottom, right = region.bbox
            if region.extent < _BAR_FILL_SHARE or right - left < _BAR_PIXELS or bottom - top < 2:
                continue
            bar, colours = shown[:, top:bottom, left:right], (colour_name(colour),)
            # The spent part of a bar is a bar too, and grows from the right. So the other wins.
            if _grows_from_left(bar):
                by_row[top] = Meter(colours=colours, start=(left, top), towards="right")
            elif top not in by_row and _grows_from_left(bar[..., ::-1]):
                by_row[top] = Meter(colours=colours, start=(right - 1, top), towards="left")
    return [by_row[top] for top in sorted(by_row)]


def _grows_from_left(bar: NDArray[np.bool_]) -> bool:
    """Whether a (frames, rows, columns) mask is a solid block from its left, of several lengths."""
    top_row = bar[:, 0]
    solid = (bar == top_row[:, None]).all(axis=(1, 2))
    lengths = top_row.sum(axis=1)
    anchored = solid & (np.cumprod(top_row, axis=1).sum(axis=1) == lengths)
    distinct_lengths = set(lengths[anchored].tolist()) - {0}
    return bool(anchored.mean() > _BAR_ANCHORED_SHARE and len(distinct_lengths) >= _BAR_LENGTHS)

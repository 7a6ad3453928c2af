"""The screen as a whole: where play is, what scrolls, and the bars among the displays."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Meter, Pair, Scroll
from oomdp_perception.discovery.control import ANSWERS, against_stick
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.trails import Trail
from oomdp_perception.sprites.segments import name
from oomdp_perception.tracking.scrolling import VOTES, best_shift, votes

# What lies within this many rows of the top or bottom, beyond all travel, is taken for a display.
_MARGIN_ROWS = 24
_LEAST_TRAVEL_TICKS = 24
_BAND_ROWS = 6
# The bands that move together must span this many rows, and move in this share of the ticks.
_SCROLL_ROWS, _SCROLL_SHARE = 48, 0.03
_SCROLL_COLUMNS = 48
_BAR_PIXELS, _BAR_LENGTHS = 6, 3


def find_field(film: Film, trails: Sequence[Trail]) -> Pair:
    """The rows of play: all between the displays above and below everything that travels."""
    travel = np.zeros(film.height)
    for trail in (trail for trail in trails if trail.travels):
        for (_, seen), (_, dx, dy) in zip(trail.changes[1:], trail.steps):
            if seen.sprite.outline.pixels > 2:
                travel[seen.y : seen.y + seen.sprite.outline.h] += bool(dx or dy)
    rows = np.flatnonzero(travel >= min(_LEAST_TRAVEL_TICKS, travel.max() / 20 + 1))
    if not rows.size:
        return 0, film.height - 1
    top, bottom = int(rows[0]), int(rows[-1])
    quiet = np.flatnonzero(travel == 0)
    highest = max(quiet[quiet < top], default=-1) + 1
    lowest = min(quiet[quiet > bottom], default=film.height) - 1
    events = {tick + delay for tick in film.events for delay in range(-1, 3)}
    in_play = {
        seen.sprite
        for t in trails
        for _, seen in t.changes
        if top <= seen.y <= bottom - seen.box[3]
    }
    colours = {c for t in trails if t.travels for c in t.changes[0][1].sprite.colours}
    visited = {(s.sprite.outline, s.y) for t in trails if t.travels for _, s in t.changes}
    first, last = 0, film.height - 1
    for trail in (trail for trail in trails if not trail.travels):
        seen = max(trail.spans(), key=lambda span: span[1])[0]
        _, y, _, h = seen.box
        if min(y + h // 2, film.height - y - h // 2) <= _MARGIN_ROWS:
            lasts = trail.end - trail.start > film.ticks // 50
            # A traveller may wait at the very edge of the rows of travel.
            lasts &= not (top - h < y <= bottom and colours.intersection(seen.sprite.colours))
            twins = ((seen.sprite.outline, row) for row in range(y - h + 1, y + h))
            lasts &= not seen.sprite.outline.telling or visited.isdisjoint(twins)
            above, below = lasts and y + h // 2 < top, lasts and y + h // 2 > bottom
        else:
            # A score changes with a reward, but so does a prize where little travels.
            counts = not events.isdisjoint((trail.end, *(tick for tick, _ in trail.changes)))
            counts &= seen.sprite not in in_play
            above, below = counts and y + h < highest, counts and y > lowest + 1
        first = max(first, min(y + h, top)) if above else first
        last = min(last, max(y - 1, bottom)) if below else last
    return first, last


def find_scroll(film: Film, field: Pair) -> tuple[Scroll | None, NDArray[np.int64]]:
    """What scrolls, and (ticks, 2): how far the view moved in each tick.

    Bands of rows that shift as one over much of the screen are the view. A formation of sprites
    does that too, so the shift must answer the stick, or else span most of the field.
    """
    bands = [(y, min(y + _BAND_ROWS - 1, field[1])) for y in range(field[0], field[1], _BAND_ROWS)]
    counts = np.zeros((2, film.ticks, len(bands), VOTES), np.int32)
    now, widths = film.pixels(TICK - 1), np.zeros((film.ticks, len(bands)))
    for tick in range(1, film.ticks):
        before, now = now, film.pixels(TICK * (tick + 1) - 1)
        changed = np.logical_or.reduceat(before != now, [top for top, _ in bands])
        # One sprite, however tall, changes only a few columns.
        first, last = changed.argmax(axis=1), film.width - changed[:, ::-1].argmax(axis=1)
        wide = np.flatnonzero(changed.any(axis=1) & (last - first > _SCROLL_COLUMNS))
        widths[tick] = last - first
        for axis in (0, 1) if len(wide) > 1 else ():
            counts[axis, tick, wide] = [votes(before, now, bands[band], axis) for band in wide]
    shifts = np.zeros((film.ticks, 2), np.int64)
    for axis in (0, 1):
        if together := _moving_together(counts[axis]):
            shifts[:] = 0
            shifts[:, axis] = -best_shift(counts[axis][:, together].sum(axis=1))[0]
            span = bands[together[-1]][1] - bands[together[0]][0]
            width = np.median(widths[shifts[:, axis] != 0][:, together]) if shifts.any() else 0
            everywhere = width > 0.7 * film.width and span > 0.5 * (field[1] - field[0])
            if span >= _SCROLL_ROWS and (everywhere or against_stick(film, -shifts) > ANSWERS):
                runs = (list(run) for _, run in groupby(enumerate(together), lambda p: p[1] - p[0]))
                rows = tuple((bands[run[0][1]][0], bands[run[-1][1]][1]) for run in runs)
                return Scroll(axis="y" if axis else "x", rows=rows), shifts
    return None, 0 * shifts


def _moving_together(counts: NDArray[np.int32]) -> list[int]:
    """From (ticks, bands, votes), the most bands that shift as one whenever they change."""
    shifts, shares = best_shift(counts.astype(np.int64))
    looked = (counts[..., -1] > 0).sum(axis=0)
    rigid = ((shares > 0.5) & (shifts != 0)).sum(axis=0) > 0.5 * looked
    best: list[int] = []
    for band in np.flatnonzero(rigid):
        moving = shifts[:, band] != 0
        if moving.mean() >= _SCROLL_SHARE:
            agree = (np.abs(shifts[moving] - shifts[moving, band, None]) <= 1) & (
                shifts[moving] != 0
            )
            together = np.flatnonzero((agree.mean(axis=0) > 0.6) & rigid).tolist()
            best = max(best, together, key=len)
    return best


def find_meters(film: Film, field: Pair) -> list[Meter]:
    """The bars outside the field: solid blocks of a colour that keep one end and move the other."""
    from skimage.measure import label, regionprops

    samples = film.samples.copy()
    samples[:, field[0] : field[1] + 1] = 0
    changing = (samples != samples[len(samples) // 2]).any(axis=0)
    meters: dict[int, Meter] = {}
    for colour in np.unique(samples[:, changing]).tolist():
        shown = samples == colour
        for region in regionprops(label(shown.mean(axis=0) > 0.01)):
            top, left, bottom, right = region.bbox
            if region.extent < 0.9 or right - left < _BAR_PIXELS or bottom - top < 2:
                continue
            bar = shown[:, top:bottom, left:right]
            line = bar[:, 0]
            solid = (bar == line[:, None]).all(axis=(1, 2))
            for towards, x, along in (("left", right - 1, line[:, ::-1]), ("right", left, line)):
                lengths = along.sum(axis=1)
                anchored = solid & (np.cumprod(along, axis=1).sum(axis=1) == lengths)
                if (
                    anchored.mean() > 0.95
                    and len(set(lengths[anchored].tolist()) - {0}) >= _BAR_LENGTHS
                ):
                    # The part of a bar that is spent is a bar too, and grows from the right.
                    meter = Meter(colours=(name(colour),), start=(x, top), towards=towards)  # type: ignore[arg-type]
                    if top not in meters or towards == "right":
                        meters[top] = meter
    return [meters[top] for top in sorted(meters)]

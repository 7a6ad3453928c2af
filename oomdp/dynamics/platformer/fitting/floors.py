"""Floors, conveyors and walls, from where the player has been held up, moved and stopped."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from oomdp.dynamics.platformer.facts import Drift, Footing, Push
from oomdp.dynamics.rulebook import Floor
from oomdp.dynamics.screen import CELL_PIXELS

_LEAST_HOLDS = 3  # The top of a jump can seem to hold the player for fewer ticks than this.
_HOLDS_PER_FALL = 8  # A fall is counted once and standing at every tick, so it weighs this much.
_LEAST_DRIFT_PIXELS = 0.75  # A smaller mean step is only a change of pose.
_MAX_DRIFT_SAMPLES = 50  # One long wait must not outweigh the rest of a conveyor.
_CONVEYOR_GAP_CELLS = 3  # A conveyor is taken to go on this far beyond where it has been felt.
_LEAST_STOPS = 2  # One stop may be a slip.
_WALL_CELLS = 6  # A wall is guessed to be this high.


def fit_floors(counts: Counter[Any]) -> list[Floor]:
    """Fit one layout's floors: those of a colour, then exceptions at places, then conveyors."""
    tried = {fact._replace(held=True) for fact in counts if isinstance(fact, Footing)}
    floors = []
    for footing in sorted(tried, key=lambda footing: (footing.x is not None, str(footing))):
        holds, falls = counts[footing], counts[footing._replace(held=False)]
        if footing.x is not None:
            span, needed = (footing.x, footing.x), falls
        elif falls or holds >= _LEAST_HOLDS:
            span, needed = None, falls * _HOLDS_PER_FALL
        else:
            continue
        floors.append(
            Floor(
                y=footing.y,
                colour=footing.colour,
                layout=footing.layout,
                span=span,
                holds=holds > needed,
                count=holds + falls,
            )
        )
    return [*floors, *_fit_conveyors(counts)]


def _fit_conveyors(counts: Counter[Any]) -> Iterator[Floor]:
    """Join the neighbouring cells of a row in which the player has drifted."""
    steps: dict[Drift, list[int]] = {}
    for fact, times in counts.items():
        if isinstance(fact, Drift):
            samples = [fact.dx] * min(times, _MAX_DRIFT_SAMPLES)
            steps.setdefault(fact._replace(dx=0), []).extend(samples)
    runs: list[list[Drift]] = []
    for cell in sorted(cell for cell in steps if abs(np.mean(steps[cell])) >= _LEAST_DRIFT_PIXELS):
        last = runs[-1][-1] if runs else None
        if last and last.y == cell.y and cell.column - last.column <= _CONVEYOR_GAP_CELLS:
            runs[-1].append(cell)
        else:
            runs.append([cell])
    for run in runs:
        samples = [dx for cell in run for dx in steps[cell]]
        left = max(run[0].column - _CONVEYOR_GAP_CELLS, 0) * CELL_PIXELS
        right = (run[-1].column + _CONVEYOR_GAP_CELLS) * CELL_PIXELS
        if len(samples) > 1:
            yield Floor(
                y=run[0].y,
                layout=run[0].layout,
                span=(left, right),
                drift=float(np.median(samples)),
                count=len(samples),
            )


def pool_floors(floors: Iterable[Floor]) -> list[Floor]:
    """Make what holds in most layouts a law of all, and follow it with each layout's exceptions.

    Where there is terrain, a floor that has no colour says nothing of other layouts.
    """
    floors, votes, counts = list(floors), Counter[Any](), Counter[Any]()
    has_terrain = any(floor.colour for floor in floors)
    for floor in floors:
        if floor.span is None and (floor.colour or not has_terrain):
            votes[floor.y, floor.colour] += 1 if floor.holds else -1
            counts[floor.y, floor.colour] += floor.count
    pooled = [
        Floor(y=y, colour=colour, holds=votes[y, colour] > 0, count=counts[y, colour])
        for y, colour in sorted(votes, key=str)
    ]
    exceptions = [
        floor for floor in floors if floor.span or floor.holds != (votes[floor.y, floor.colour] > 0)
    ]
    return pooled + exceptions


def fit_walls(counts: Counter[Push]) -> tuple[Any, ...]:
    """Return the side, column and row of each cell that has mostly stopped the player.

    A wall is taken to go on up, as far as a cell that the player has passed through.
    """
    walls = set()
    for push, stops in counts.items():
        if push.passed or stops < _LEAST_STOPS or counts[push._replace(passed=True)] >= stops:
            continue
        walls.add((push.side, push.column, push.row))
        for row in range(push.row - 1, max(push.row - _WALL_CELLS, -1), -1):
            if counts[push._replace(row=row, passed=True)]:
                break
            walls.add((push.side, push.column, row))
    return tuple(sorted(walls))

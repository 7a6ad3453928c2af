"""The ground as a grid of places, with the moves between them."""

import numpy as np
from numpy.typing import NDArray

from oomdp.arena.ground import CELL, Ground
from oomdp.arena.knowledge import Knowledge
from oomdp.arena.motion import Floats
from oomdp.core.state import Obj

Ints = NDArray[np.intp]
NO_PRIZE = -200.0
# In ticks: the worth of trying a way for the first time.
_UNTRIED = 20.0
_MARGIN = 128


class Survey:
    """A ground's edges as arrays, (side, column, row), kept up to date edge by edge."""

    def __init__(self, ground: Ground, knowledge: Knowledge) -> None:
        self.ground, self._ledger = ground, knowledge.ledger
        shape = 4, _MARGIN, _MARGIN
        self.shut, self.tried = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
        self.worth = np.zeros(shape)
        ground.changed |= ground.edges.keys()

    def update(self) -> None:
        for edge in self.ground.changed:
            # Negative places index from the far end, which no screen reaches.
            crossing, at = self.ground.edges[edge], (edge.side, edge.column, edge.row)
            self.shut[at], self.tried[at] = crossing.trust < 0, True
            _, tries, paid, reward, deaths = crossing
            each = self._ledger.worth(reward / paid, deaths / paid) if crossing.pays else 0.0
            self.worth[at] = each * paid / max(tries, 1)
        self.ground.changed.clear()


class Grid:
    """Places are pixels if the player keeps to a line, and `coarse` cells if he does not.

    `moves` is (move, place): where each leads. `numbers` gives each stroke's move. `prizes` and
    `tolls` have the same shape: what taking the move gains once, and what it costs every time.
    """

    def __init__(self, knowledge: Knowledge, survey: Survey, player: Obj, curious: bool) -> None:
        steering, here = knowledge.steering, (player.x, player.y)
        survey.update()
        self.coarse = all(steering.axes)
        self._size = size = CELL if self.coarse else 1
        low, high = survey.ground.bounds or (here, here)
        spans = [
            (min(low[i], here[i]), max(high[i], here[i])) if steering.axes[i] else (here[i],) * 2
            for i in (0, 1)
        ]
        self.spans = spans
        columns, rows = (np.arange(a // size, b // size + 1) for a, b in spans)
        self._first, self.shape = (int(columns[0]), int(rows[0])), (len(columns), len(rows))
        self.xs = columns * size + (size - 1 + player.w) / 2
        self.ys = rows * size + (size - 1 + player.h) / 2
        cells = np.ix_(np.arange(4), columns * size // CELL, rows * size // CELL)
        shut, tried, worth = survey.shut[cells], survey.tried[cells], survey.worth[cells]
        steps = {
            number: tuple(w * max(1, round(abs(v) / size)) for w, v in zip(s.way, s.speed))
            for number, s in steering.strokes.items()
        }
        kinds = list(dict.fromkeys([(0, 0), *steps.values()]))
        self.numbers = {number: kinds.index(step) for number, step in steps.items()}
        moves, prizes, tolls = [], [], []
        across, down = np.indices(self.shape)
        for dx, dy in kinds:
            sides = [2 * axis + (d < 0) for axis, d in enumerate((dx, dy)) if d]
            x = np.clip(across + dx * ~shut[int(dx < 0)], 0, len(columns) - 1) if dx else across
            y = np.clip(down + dy * ~shut[2 + (dy < 0)], 0, len(rows) - 1) if dy else down
            moves.append(x * len(rows) + y)
            paid = worth[sides].sum(axis=0)
            new = (~tried[sides]).any(axis=0)
            prizes.append(
                np.where(paid > 0, paid, np.where(new, _UNTRIED * (2 * curious - 1), NO_PRIZE))
            )
            tolls.append(np.minimum(paid, 0))
        self.moves: Ints = np.reshape(moves, (len(kinds), -1))
        self.prizes: Floats = np.reshape(prizes, self.moves.shape)
        self.tolls: Floats = np.reshape(tolls, self.moves.shape)

    def place(self, x: float, y: float) -> int:
        """The place of a player whose corner is at (x, y), or the nearest."""
        size, (columns, rows) = self._size, self.shape
        column = min(max(round(x) // size - self._first[0], 0), columns - 1)
        return column * rows + min(max(round(y) // size - self._first[1], 0), rows - 1)

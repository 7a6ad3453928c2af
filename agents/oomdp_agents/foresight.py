"""A forward search's heuristic for a game with no way out: the best that a chart offers."""

import numpy as np

from oomdp import State
from oomdp.arena.chart import Chart
from oomdp.arena.motion import Floats
from oomdp.core.guidance import Charted
from oomdp.core.transition import NOWHERE, Vector
from oomdp_agents.goals import Target

# Each tick that a plan has got further counts for this much more, so that the search dives.
_HASTE = 0.3
_FARTHEST = 120
_PULL = 0.1  # ticks for each pixel along the heading


class Foresight:
    """Seeks predicted reward and the unknown, by dynamic programming over time and place.

    That ignores inertia, which is left to the search. Other things being equal, it would rather
    end up further along `heading`.
    """

    def __init__(self, model: Charted, heading: Vector | None = None) -> None:
        self._model, self._heading = model, heading or NOWHERE
        self._tail: tuple[bytes, Floats] | None = None

    def aim(self, state: State, optimistic: bool) -> Target:
        chart = self._model.chart(state)
        if chart is None:
            return Target(lambda _: 0.0, lambda _: False)
        safe, hope = self._values(chart)

        def estimate(state: State) -> float:
            tick, place, best = self._model.locate(state)
            value = max(hope[tick].item(place) - tick, best + safe[tick].item(place))
            return -value - (1 + _HASTE) * tick

        return Target(estimate, lambda _: False)

    def _values(self, chart: Chart) -> tuple[list[Floats], list[Floats]]:
        """By tick and place: the best of gains alone, and of gains and one prize less its wait."""
        grid = chart.grid
        along = np.add.outer(grid.xs * self._heading[0], grid.ys * self._heading[1]).ravel()
        safe, hope = [_PULL * along], [self._beyond(chart) + _PULL * along]
        for gains, prizes in zip(chart.gains[:0:-1], chart.prizes[:0:-1]):
            plain = gains + safe[-1]
            hopeful = np.maximum(gains + hope[-1], plain + prizes).take(grid.moves) + grid.tolls
            plain = plain.take(grid.moves) + grid.tolls
            safe.append(plain.max(axis=0))
            hope.append(np.maximum(hopeful, plain + grid.prizes).max(axis=0) - 1)
        return safe[::-1], hope[::-1]

    def _beyond(self, chart: Chart) -> Floats:
        """From each place, the best prize that stays put, less the way to it."""
        grid = chart.grid
        values = np.maximum(chart.lasting, grid.prizes.max(axis=0) - 1)
        key = values.tobytes() + grid.moves.tobytes() + grid.tolls.tobytes()
        if self._tail is None or self._tail[0] != key:
            for _ in range(_FARTHEST):
                further = (values.take(grid.moves) + grid.tolls).max(axis=0) - 1
                if (further <= values).all():
                    break
                values = np.maximum(values, further)
            self._tail = key, values
        return self._tail[1]

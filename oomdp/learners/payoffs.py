"""What has been seen to pay, which guides a search in a game with no direction of progress."""

from collections import Counter
from math import dist

import msgspec

from oomdp.core.state import Obj, State
from oomdp.core.terms import Terms
from oomdp.core.transition import Transition, Vector

# A class pays if this share of the actions that had any of its terms true were rewarded.
_LEAST_SHARE = 0.03
# Only the latest places are kept, since the search measures the way to each.
_MAX_PLACES = 4


class PayoffCounts(msgspec.Struct):
    """By class, the actions `taken` with any of its terms true, and those that `paid`.

    `places` are where the player was when an action paid with no such class about. It was first
    seen at `start`, and has been no farther from there than at `farthest`.
    """

    taken: dict[str, int] = {}
    paid: dict[str, int] = {}
    places: list[Vector] = []
    start: Vector | None = None
    farthest: Vector = 0, 0


class Payoffs:
    """Learns which classes and places pay, and estimates the ticks to the nearest of them."""

    def __init__(self, player: str, terms: Terms) -> None:
        self.counts = PayoffCounts()
        self._player, self._terms = player, terms
        masks: Counter[str] = Counter()
        for i, term in enumerate(terms.all):
            masks[term.cls] |= 1 << i
        self._masks = masks

    @property
    def classes(self) -> set[str]:
        """The classes that pay."""
        taken, paid = self.counts.taken, self.counts.paid
        return {cls for cls, n in paid.items() if n >= _LEAST_SHARE * taken[cls]}

    def learn(self, transition: Transition) -> None:
        state, counts = transition.state, self.counts
        bits, player = self._terms.pred(state, transition.action), state.first(self._player)
        about = {o.cls for o in state.objects if o is not player and bits & self._masks[o.cls]}
        for cls in sorted(about):
            counts.taken[cls] = counts.taken.get(cls, 0) + 1
            if transition.reward > 0:
                counts.paid[cls] = counts.paid.get(cls, 0) + 1
        if player is None:
            return
        place = player.x, player.y
        if counts.start is None:
            counts.start = counts.farthest = place
        if dist(place, counts.start) > dist(counts.farthest, counts.start):
            counts.farthest = place
        if transition.reward > 0 and not about & self.classes:
            others = [earlier for earlier in counts.places if earlier != place]
            counts.places = [*others, place][-_MAX_PLACES:]

    def estimator(self) -> "TicksToPay":
        pace = self._terms.paths.pace
        speeds = max(pace((1, 0)), pace((-1, 0))), max(pace((0, 1)), pace((0, -1)))
        return TicksToPay(
            self._player,
            frozenset(self.classes),
            tuple(self.counts.places) or self._frontier(),
            speeds,
        )

    def _frontier(self) -> tuple[Vector, ...]:
        """Until anything has paid, the place to make for: on beyond the farthest yet."""
        if self.counts.start is None:
            return ()
        (x0, y0), (x, y) = self.counts.start, self.counts.farthest
        return ((2 * x - x0, 2 * y - y0),)


class TicksToPay(msgspec.Struct, frozen=True):
    """A heuristic: the ticks to the nearest thing that pays, at the player's best `speeds`.

    It goes to `places` only while no object of a class that pays is in sight.
    """

    player: str
    classes: frozenset[str]
    places: tuple[Vector, ...]
    speeds: tuple[float, float]

    def __call__(self, state: State) -> float:
        player = state.first(self.player)
        if player is None:
            return 0.0
        targets = [(o.x, o.y) for o in state.objects if o.cls in self.classes] or self.places
        return min([self._ticks(player, x, y) for x, y in targets], default=0.0)

    def _ticks(self, player: Obj, x: int, y: int) -> float:
        """Along an axis on which the player cannot move, the target must come by itself."""
        speed_x, speed_y = self.speeds
        across = abs(x - player.x) / speed_x if speed_x > 0 else 0.0
        down = abs(y - player.y) / speed_y if speed_y > 0 else 0.0
        return max(across, down)

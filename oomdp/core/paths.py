"""Free paths: where each action takes the player, tick by tick, when nothing is in the way."""

from math import inf
from typing import Any

import msgspec

from oomdp.core.state import Obj
from oomdp.core.transition import NOWHERE, Transition, Vector

Path = tuple[Vector, ...]
"""The player's displacement from the start at the end of each tick, in pixels."""
_SIDES: tuple[Vector, ...] = ((1, 0), (-1, 0), (0, 1), (0, -1))
# More places than this add nothing to a vote, and would make a saved model grow for ever.
_MAX_PLACES = 200


class _Saved(msgspec.Struct):
    votes: list[tuple[int, Path, list[Vector]]]
    farthest: list[tuple[Vector, int]]
    exits: list[Vector]


class FreePaths:
    """Learns each action's free path, and where the screen ends.

    Each starting place votes for the path that an action took from it. The path with the most
    votes is the free path, since obstacles are in only a few places. It needs `quorum` votes.
    In a game of `one_screen`, every side counts as an exit, since anything may happen there.
    """

    def __init__(self, player: str, quorum: int = 1, one_screen: bool = False) -> None:
        self._player = player
        self._quorum = quorum
        self._votes: dict[int, dict[Path, set[Vector]]] = {}
        self._free: dict[int, Path] = {}
        # How far the player has been seen in each of the four directions.
        self._farthest: dict[Vector, int] = {}
        # The directions in which the player has left the screen.
        self._exits: list[Vector] = list(_SIDES) if one_screen else []

    def get(self, action: int) -> Path | None:
        """The action's free path, or None until it has one."""
        return self._free.get(action)

    def leaves(self, x: int, y: int) -> bool:
        """Whether (x, y) is beyond all places seen, on a side where the screen has an exit."""
        for side in self._exits:
            if x * side[0] + y * side[1] > self._farthest.get(side, inf):
                return True
        return False

    def is_new(self, x: int) -> bool:
        """Whether `x` is beyond all columns seen."""
        return x > self._farthest.get((1, 0), x) or -x > self._farthest.get((-1, 0), -x)

    def pace(self, direction: Vector) -> float:
        """The player's best speed in `direction` along any free path, in pixels a tick."""
        dx, dy = direction
        speeds = ((path[-1][0] * dx + path[-1][1] * dy) / len(path) for path in self._free.values())
        return max(speeds, default=0)

    def vertical_reach(self) -> int:
        """The farthest that any free path goes up or down, in pixels."""
        return max((abs(dy) for path in self._free.values() for _, dy in path), default=0)

    def learn(self, transition: Transition, is_free: bool = True) -> bool:
        """Count the transition's path, if it `is_free`. True if a free path or an edge changed."""
        start = transition.state.first(self._player)
        if start is None:
            return False
        before, ticks = self._summary(), transition.ticks
        seen = [p for tick in ticks if (p := tick.state.first(self._player))]
        for player in (start, *seen):
            self._extend_bounds(player)
        if transition.crossed != NOWHERE:
            if transition.crossed not in self._exits:
                self._exits.append(transition.crossed)
        elif is_free and len(seen) == len(ticks) and not any(tick.reward for tick in ticks):
            path = tuple((p.x - start.x, p.y - start.y) for p in seen)
            self._vote(transition.action, path, (start.x, start.y))
        return self._summary() != before

    def to_json(self) -> Any:
        votes = [(a, p, sorted(at)) for a, paths in self._votes.items() for p, at in paths.items()]
        return msgspec.to_builtins(_Saved(votes, list(self._farthest.items()), self._exits))

    def restore(self, saved: Any) -> None:
        data = msgspec.convert(saved, _Saved)
        self._farthest, self._exits = dict(data.farthest), self._exits or data.exits
        for action, path, places in data.votes:
            for place in places:
                self._vote(action, path, place)

    def _vote(self, action: int, path: Path, place: Vector) -> None:
        votes = self._votes.setdefault(action, {})
        places = votes.setdefault(path, set())
        if len(places) < _MAX_PLACES and place not in places:
            places.add(place)
            best = max(votes, key=lambda p: len(votes[p]))
            if len(votes[best]) >= self._quorum:
                self._free[action] = best

    def _extend_bounds(self, player: Obj) -> None:
        for dx, dy in _SIDES:
            along = player.x * dx + player.y * dy
            self._farthest[dx, dy] = max(along, self._farthest.get((dx, dy), along))

    def _summary(self) -> object:
        return dict(self._free), [self._farthest.get(side) for side in self._exits]

"""What actions do while the player holds on to something, and which actions take hold."""

from collections import Counter
from typing import Literal, NamedTuple

from oomdp.contact.tally import Tally
from oomdp.core.paths import Path
from oomdp.core.transition import Vector

# A move is known this many pixels from where it was seen, and a poor guide beyond the second.
_SAME, _FAR = 2, 12
# A slip can swallow an action, so a climb that goes nowhere counts as this much of a sample.
_STALLED = 0.25


class Move(NamedTuple):
    """What an action did. `path` is from the player's start, or for "climbs" from the holder.

    "free": the free path, as if the object were not there. "rides": he moves with the holder.
    "climbs": he ends up holding on at a new offset. "leaves": he lets go. Far from where that was
    seen, the guess is that he may go either way: on the longest path, or on its mirror image.
    """

    how: Literal["free", "rides", "climbs", "leaves", "leaves either way"]
    path: Path = ()


class Attempt(NamedTuple):
    """An action taken at a thing of `kind`, which the player `held` or only stood by.

    `place` is his offset from it, or the thing's own position if it carries him about.
    """

    kind: str
    held: bool
    action: int
    place: Vector
    move: Move


class Holds:
    """Predicts a move from the attempt that was made nearest by."""

    def __init__(self) -> None:
        self.attempts: Tally[Attempt] = Tally()
        self._index: dict[tuple[str, bool, int], dict[Vector, Counter[Move]]] | None = None
        self._answers: dict[tuple[str, bool, int, Vector], tuple[bool, Move | None]] = {}
        self._seats: dict[str, Vector | None] = {}

    def add(self, fact: Attempt, times: int = 1) -> bool:
        if changed := self.attempts.add(fact, times):
            self._index, self._answers, self._seats = None, {}, {}
        return changed

    def moves(self, kind: str, held: bool, action: int) -> dict[Vector, Counter[Move]]:
        if self._index is None:
            self._index = {}
            for attempt, n in self.attempts:
                places = self._index.setdefault(attempt[:3], {})
                places.setdefault(attempt.place, Counter())[attempt.move] += n
        return self._index.get((kind, held, action), {})

    def climbed(self) -> set[str]:
        """The kinds that the player has taken hold of from the ground."""
        return {a.kind for a in self.attempts.counts if not a.held and a.move.how == "climbs"}

    def seat(self, kind: str) -> Vector | None:
        """The player's usual offset from a thing of `kind` that carries him."""
        if kind not in self._seats:
            seats: Counter[Vector] = Counter()
            for attempt, n in self.attempts:
                if attempt.kind == kind and attempt.move.how == "rides":
                    seats[attempt.move.path[0]] += n
            self._seats[kind] = max(seats, key=lambda seat: seats[seat], default=None)
        return self._seats[kind]

    def predict(
        self, kind: str, held: bool, action: int, place: Vector
    ) -> tuple[bool, Move | None]:
        """Whether the move is known, and the move or the best guess at it."""
        key = kind, held, action, place
        if key not in self._answers:
            self._answers[key] = self._answer(kind, self.moves(kind, held, action), place)
        return self._answers[key]

    def _answer(
        self, kind: str, seen: dict[Vector, Counter[Move]], place: Vector
    ) -> tuple[bool, Move | None]:
        if not seen:
            return False, None
        ways = sum(seen.values(), Counter())
        commonest = ways.most_common(1)[0][0]
        times = sum(n for move, n in ways.items() if move.how == commonest.how)
        if commonest.how in ("free", "rides") and times > 0.6 * ways.total():
            return True, commonest

        def distance(at: Vector) -> int:
            return max(abs(at[0] - place[0]), abs(at[1] - place[1]))

        nearest = min(seen, key=distance)
        weights = {
            move: n * (_STALLED if move.how == "climbs" and move.path[-1] == nearest else 1)
            for move, n in seen[nearest].items()
        }
        move = max(weights, key=lambda move: weights[move])
        if move.how == "climbs" and distance(nearest) > _SAME:
            dx, dy = place[0] - nearest[0], place[1] - nearest[1]
            move = Move("climbs", tuple((x + dx, y + dy) for x, y in move.path))
        if move.how == "leaves" and distance(nearest) > _SAME and kind in self.climbed():
            move = Move("climbs", (place,) * len(move.path))
        if move.how == "leaves" and distance(nearest) > _FAR:
            paths = (way.path for way in ways if way.how == "leaves")
            move = Move("leaves either way", max(paths, key=lambda path: abs(path[-1][0])))
        return distance(nearest) <= _SAME and sum(weights.values()) >= 1, move

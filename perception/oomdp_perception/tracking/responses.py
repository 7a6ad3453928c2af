"""How each class answers the stick, which says what the player is.

A good policy follows the ball, so the ball's direction agrees with the stick's too. But only what
the stick drives changes its velocity right after the stick changes. So only changes are counted.
"""

from collections import Counter, deque
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

from oomdp_perception.appearance import Pair
from oomdp_perception.tracking.track import Velocity

Velocities = Mapping[tuple[str, int], Velocity]
_AXES = 0, 1
# In standard errors: a response that is no chance, and one beyond doubt.
SIGNIFICANT, SURE = 4.0, 6.0
# A player answers at least this share of the changes along some axis of the stick.
_ANSWERED_SHARE = 0.25


class Response(NamedTuple):
    """That one axis of the stick moves a class along an axis of the screen.

    `votes` are the changes that it followed, less those that it opposed.
    `evidence` is their size in standard errors.
    """

    cls: str
    stick_axis: int
    axis: int
    votes: float
    evidence: float


class Responses:
    """Counts the changes of the stick, and each class's changes of velocity that follow them."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Velocities, Pair]] = deque(maxlen=3)
        self._changes = [0, 0]  # by the stick's axis
        self._votes: dict[tuple[str, int, int], float] = {}  # by class, stick's axis and axis
        self._squares: dict[tuple[str, int, int], float] = {}
        self._sightings, self._objects = Counter[str](), Counter[str]()

    def update(self, velocities: Velocities, stick: Pair) -> bool:
        """Add an observation, and the stick that led to it. Returns whether any count changed."""
        self._recent.append((velocities, stick))
        if len(self._recent) < 3:
            return False
        (before, old_stick), (after, new_stick), (later, later_stick) = self._recent
        if new_stick == old_stick:
            return False
        if later_stick == new_stick:
            after = later  # A heavy player answers late.
        turn = _sign(new_stick[0] - old_stick[0]), _sign(new_stick[1] - old_stick[1])
        for stick_axis in _AXES:
            self._changes[stick_axis] += abs(turn[stick_axis])
        for cls, change in self._mean_changes(before, after).items():
            for stick_axis, axis in product(_AXES, _AXES):
                if vote := turn[stick_axis] * change[axis]:
                    key = cls, stick_axis, axis
                    self._votes[key] = self._votes.get(key, 0.0) + vote
                    self._squares[key] = self._squares.get(key, 0.0) + vote * vote
        return True

    def of(self, cls: str) -> list[Response]:
        """The class's strongest response to each axis of the stick that it has answered at all."""
        found = []
        for stick_axis in _AXES:
            keys = [(cls, stick_axis, axis) for axis in _AXES]
            if own := [self._response(key) for key in keys if key in self._votes]:
                found.append(max(own, key=lambda response: abs(response.votes)))
        return found

    def strength(self, cls: str) -> float:
        """The net number of the stick's changes that the class has answered."""
        return sum(abs(response.votes) for response in self.of(cls))

    def leader(self, least_evidence: float) -> str | None:
        """Of the classes that surely answer as a player does, the one that does so most often."""
        sure = [
            self._response(key)
            for key, votes in self._votes.items()
            if abs(votes) >= _ANSWERED_SHARE * self._changes[key[1]]
            and votes * votes >= least_evidence**2 * self._squares[key]
        ]
        classes = [response.cls for response in sure if not self._is_scenery(response)]
        return max(classes, key=self.strength, default=None)

    def _mean_changes(self, before: Velocities, after: Velocities) -> dict[str, Velocity]:
        """By class, the mean over its objects of the signs of their changes of velocity."""
        sums: dict[str, Pair] = {}
        objects: dict[str, int] = {}
        for key, velocity in after.items():
            cls, _ = key
            objects[cls] = objects.get(cls, 0) + 1
            old = before.get(key, velocity)
            if old != velocity:
                x, y = sums.get(cls, (0, 0))
                sums[cls] = x + _sign(velocity[0] - old[0]), y + _sign(velocity[1] - old[1])
        for cls in sums:
            self._sightings[cls] += 1
            self._objects[cls] += objects[cls]
        return {cls: (x / objects[cls], y / objects[cls]) for cls, (x, y) in sums.items()}

    def _response(self, key: tuple[str, int, int]) -> Response:
        votes = self._votes[key]
        return Response(*key, votes, abs(votes) / self._squares[key] ** 0.5)

    def _is_scenery(self, response: Response) -> bool:
        """Whether it goes against the stick in company, as all does when the stick moves a view."""
        cls, stick_axis, axis, votes, evidence = response
        if stick_axis != axis or votes > 0:
            return False
        if self._objects[cls] >= 1.5 * self._sightings[cls]:
            return True
        others = (key for key in self._votes if key[0] != cls and key[1:] == (stick_axis, axis))
        return any(r.votes < 0 and 2 * r.evidence > evidence for r in map(self._response, others))


def _sign(value: float) -> int:
    if value == 0:
        return 0
    return 1 if value > 0 else -1

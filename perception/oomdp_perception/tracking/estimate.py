"""The running estimate of which class is the player's, over one episode."""

from collections.abc import Container

from oomdp_perception.appearance import Appearance, Pair
from oomdp_perception.tracking.responses import SIGNIFICANT, SURE, Responses, Velocities

# A class displaces the guess only if it answers the stick this many times as often.
_BETTER_FACTOR = 2


class PlayerEstimate:
    """Says which class is `followed` as the player, and which way the stick pushes it.

    A class with no `estimate` in the profile is always followed. A "guess" stands until the
    evidence gives a `verdict`, which is the class that answers the stick. After that, and for a
    "confirmed" class, another stands in only while the player's own is out of sight, as after a
    change of form.
    """

    def __init__(self, appearance: Appearance, player: str) -> None:
        self.followed = self._own = self._player = player
        self.verdict: str | None = None
        self._status = appearance.classes[player].estimate
        self._unmatched = appearance.unmatched_class
        self._responses = Responses()
        self._in_absence: Responses | None = None  # counted since the player's own class was seen
        # The signs, in x and y, of the move that Right makes, and of the one that Down makes.
        self._pushes = (1, 0), (0, 1)
        self._knows_pushes = False
        self._was_seen = self._status == "confirmed"  # It was, in an earlier episode.

    def choose(self, in_sight: Container[str]) -> str:
        """The class to follow in an observation that has these classes."""
        if self._own in in_sight:
            self.followed, self._in_absence, self._was_seen = self._own, None, True
        elif self._status and self._was_seen and self._in_absence is None:
            self._in_absence = Responses()
        return self.followed

    def push(self, stick: Pair) -> Pair:
        """The signs, in x and y, of the move that this position of the stick asks for."""
        (right, down), ((right_x, right_y), (down_x, down_y)) = stick, self._pushes
        return right * right_x + down * down_x, right * right_y + down * down_y

    @property
    def is_open(self) -> bool:
        """Whether `update` has anything left to find out."""
        return self.wants_rivals or not self._knows_pushes

    @property
    def wants_rivals(self) -> bool:
        """Whether `update` needs the velocities of other classes than the player's."""
        return self._status == "guess" or self._in_absence is not None

    def update(self, velocities: Velocities, stick: Pair) -> None:
        """Weigh an observation's velocities, by their own classes, and the stick that led to it."""
        is_unsettled = self._status == "guess" or not self._knows_pushes
        if is_unsettled and self._responses.update(velocities, stick):
            if self._status == "guess":
                self._judge()
            self._learn_pushes()
        absence = self._in_absence
        if absence and absence.update(velocities, stick):
            self.followed = absence.leader(SIGNIFICANT) or self.followed

    def _judge(self) -> None:
        """Settle the guess, if some class has answered the stick beyond doubt."""
        responses = self._responses
        leader = responses.leader(SURE)
        if leader is None or leader == self._unmatched:
            return
        if responses.strength(leader) > _BETTER_FACTOR * responses.strength(self._player):
            self.followed = self._own = leader
        self.verdict, self._status = self._own, "confirmed"

    def _learn_pushes(self) -> None:
        pushes = list(self._pushes)
        for _, stick_axis, axis, votes, evidence in self._responses.of(self._own):
            if evidence > SIGNIFICANT:
                sign = 1 if votes > 0 else -1
                pushes[stick_axis] = (sign, 0) if axis == 0 else (0, sign)
            self._knows_pushes |= evidence > SURE
        self._pushes = pushes[0], pushes[1]

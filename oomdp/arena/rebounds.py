"""What a contact does to the two things in it, and where it is best to meet what rebounds."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np

from oomdp.arena.ledger import PRIZE
from oomdp.arena.motion import Floats, Trail
from oomdp.core.state import Obj

REACH = 32
OFFSETS = np.arange(-REACH, REACH + 1.0)
_LEAST, _KEPT, _DOUBT, _PATIENCE = 3, 800, 3, 150
# In pixels: how far a meeting speaks for other offsets and other places; and a narrow miss.
_FINE, _BROAD, _NARROW = 1.2, 12.0, 6
# The offset met is a pixel or two from the one meant, so the very edge is not worth aiming at.
_AIM = np.exp(-0.5 * ((OFFSETS[:, None] - OFFSETS) / 1.5) ** 2)
_AIM /= _AIM.sum(axis=1, keepdims=True)


class Bump(msgspec.Struct):
    """Contacts of one class with another. `turned` counts reversals of the first, by axis.

    `lost` is the ticks by which they have set the first back, if it is the player.
    """

    count: int = 0
    turned: tuple[int, int] = (0, 0)
    lost: float = 0.0

    @property
    def axis(self) -> int | None:
        """The axis along which the first rebounds, if it does."""
        most = max(self.turned)
        return self.turned.index(most) if most >= max(_LEAST, 0.6 * self.count) else None

    @property
    def setback(self) -> float:
        mean = self.lost / max(self.count, 1)
        return mean if mean > 2 else 0.0


class Meeting(NamedTuple):
    """An object came level with the player, `offset` from his middle, which was at `place`.

    `worth` is that of the rewards and deaths that followed, up to the next meeting.
    """

    offset: float
    place: float
    worth: float = 0.0


class Meetings:
    """The latest meetings with one class. `middle` is where they usually are."""

    def __init__(self, seen: Sequence[Meeting] = ()) -> None:
        self.seen = list(seen[-_KEPT:])
        self.middle = median(m.place + m.offset for m in seen) if seen else None
        # A hopeful hit, and a miss as bad as the worst seen, stand in until there are real ones.
        worst = min([0.0, *(m.worth for m in self.seen)])
        table = np.array([Meeting(0, 0, PRIZE), Meeting(REACH, 0, worst), *self.seen]).T
        self._offsets, self._wheres, self._worths = table[0], table[0] + table[1], table[2]
        self._weights = np.exp(-0.5 * ((OFFSETS[:, None] - self._offsets) / _FINE) ** 2)
        self._counts, self._sums = self._weights.sum(axis=1), self._by_offset(self._worths)

    def profile(self, half: float, where: float, curious: bool) -> Floats:
        """The worth of meeting, at each of `OFFSETS`, what arrives at `where`.

        Boxes overlap within `half`. Hit or miss gives a first estimate, the meetings at that
        offset correct it, and those that were near `where` too correct it again.
        """
        apart, seen = np.abs(OFFSETS), np.abs(self._offsets)
        # Offsets are estimates, so a narrow miss may have been a hit.
        hit, miss = self._worths[seen < half], self._worths[seen >= min(half + _NARROW, REACH)]
        pooled = np.where(apart < half - 1, hit.mean(), miss.mean())
        anywhere = (self._sums + _DOUBT * pooled) / (self._counts + _DOUBT)
        near = np.exp(-0.5 * ((self._wheres - where) / _BROAD) ** 2)
        count = self._by_offset(near) + _DOUBT
        here = (self._by_offset(near * self._worths) + _DOUBT * anywhere) / count
        bonus = curious * (apart < half) * PRIZE / np.sqrt(count + self._counts / 4)
        return np.asarray(_AIM @ np.where(apart > half + 2, pooled, here + bonus))

    def _by_offset(self, values: Floats) -> Floats:
        return np.asarray(np.einsum("om,m->o", self._weights, values))


NONE_YET = Meetings()


def restlessness(dry: int, half: float) -> Floats:
    """A liking for each of `OFFSETS` in turn, which grows while `dry` ticks bring nothing.

    In a game with no chance in it, the same choices could go round for ever.
    """
    turn = dry // _PATIENCE
    favourite = (half - 1) * np.sin(2.4 * turn)
    keen = PRIZE / 8 * min(max(turn - 2, 0), 4)
    return np.asarray(keen * np.exp(-0.5 * ((OFFSETS - favourite) / 2) ** 2))


def time_to_meet(trail: Trail, player: Obj, axis: int) -> float | None:
    """In how many ticks the object comes level with the player along `axis`, if it is coming."""
    o, v = trail.obj, trail.velocity[axis]
    at, size = ((o.x, o.w), (o.y, o.h))[axis]
    own, length = ((player.x, player.w), (player.y, player.h))[axis]
    gap = own - at - size if v > 0 else at - own - length
    return gap / abs(v) if gap > 0 and abs(v) > 0.5 else None

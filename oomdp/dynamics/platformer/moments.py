"""One tick of a player under gravity: what he touched, and which touch an effect is owed to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.core.state import Terrain
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.contacts import alibis_of
from oomdp.dynamics.platformer.facts import AIRBORNE, UNDERFOOT, Fact, Facts, Touch, group_of
from oomdp.dynamics.platformer.stance import Stance
from oomdp.dynamics.platformer.world import MODE, X, Y

# A touch that has done nothing this often is no suspect.
_ALIBIS = 4


class Contact(NamedTuple):
    """A `touch` of the world's object `row`, and as a `footing` if it is under his feet."""

    row: int
    touch: Touch
    footing: Touch | None


@dataclass(eq=False)
class Moment:
    """A tick of an `action`, which may be `repeated` from the tick before, and its `facts`.

    `trial` has the moments from the last choice that he was free to make until the next.
    """

    tick: int
    was: Stance
    now: Stance
    action: int
    pressed: frozenset[str]
    repeated: bool
    reward: float
    terrain: Terrain | None
    layout: int
    trial: list["Moment"] | None = None
    first_action: bool = False
    facts: list[Fact] = field(default_factory=list)

    @property
    def step(self) -> tuple[float, float]:
        a, b = self.was.seen, self.now.seen
        return (b[0] - a[0], b[1] - a[1]) if a and b else (0, 0)

    @property
    def flown(self) -> Array:
        """Where he was meant to fly to, had nothing caught him."""
        return np.asarray(self.was.body[:2] + self.now.meant[wd.WANT :])

    def contacts(
        self, to: Array, standing: bool, earlier: bool = False, still: bool = False
    ) -> list[Contact]:
        """On the way `to` a place, of the objects as they are now or were a tick `earlier`."""
        stance, start = self.was if earlier else self.now, self.was.body
        landed = still or (standing and start[MODE] != wd.SUPPORTED)
        x0, y0 = (to if landed else start)[:2].tolist()
        x0 = wd.touchdown(start.item(X), x0) if landed and not (still or earlier) else x0
        found = _cells(stance.world, int(landed or earlier), x0, y0, to.item(X), to.item(Y))
        if not len(found):
            return []
        terms = tuple(sorted(d.CARRYING + item for item in self.was.carried))
        stays = standing and start[MODE] == self.now.meant[MODE] == wd.SUPPORTED
        pressing = next((b for b in ("fire", "down") if b in self.pressed and stays), None)
        own, posture = (
            (*terms, f"pressing {pressing}") if pressing else terms,
            AIRBORNE * (not standing),
        )
        contacts = []
        for row, across, down, under in found.tolist():
            cls, form = stance.kinds[row]
            footing = Touch(cls, form, UNDERFOOT, (), under, d.MIDDLE)
            touch = Touch(cls, form, posture, own, across, down)
            contacts.append(Contact(row, touch, footing if under >= 0 and standing else None))
        return contacts


@compiled
def _cells(w: wd.World, was: int, x0: float, y0: float, x: float, y: float) -> Array:
    found, count = np.empty((len(w.kinds), 4), np.int64), 0
    for i in range(len(w.kinds)):
        across, down = wd.cell_of(w, i, was, 1, x0, y0, x, y)
        if across >= 0:
            found[count] = i, across, down, wd.under(w, i, 1, x, y)
            count += 1
    return found[:count]


def culprit(
    facts: Facts, touches: Iterable[Touch], effect: str, excuse: bool = True
) -> Touch | None:
    """The touch most likely to have had an effect: deep, seldom harmless, and of a kind that has.

    With `excuse`, one of a kind that never has, and that has often been harmless, is let off.
    """
    best, most = None, 0.0
    for touch in touches:
        counts = facts.of(*group_of(touch))
        times = [n for t, n in counts.items() if isinstance(t, Touch) and t.effect == effect]
        form, alibis = len(times), alibis_of(touch, effect, counts) / (1 + sum(times))
        depth = (1 + d.MIDDLE - abs(touch.across - d.MIDDLE)) * (
            1 + d.MIDDLE - abs(touch.down - d.MIDDLE)
        )
        suspicion = (1 + form) * depth / (1 + alibis) ** 2
        if suspicion >= most and not (excuse and alibis >= _ALIBIS and not form):
            best, most = touch._replace(effect=effect), suspicion
    return best

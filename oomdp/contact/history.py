"""The recent looks at the present screen."""

from oomdp.contact.cycles import Layout
from oomdp.core.domain import Domain
from oomdp.core.state import Obj
from oomdp.core.transition import NOWHERE, Tick

# Periods of up to half this many ticks can be learned.
LONGEST = 256
Velocity = tuple[float, float]


class History:
    """Each class's layouts, a tick apart and ending at `tick`, since the screen was entered.

    A death starts it afresh, because many games freeze everything for a while.
    """

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self.tick = -1
        self.clear()

    def clear(self) -> None:
        self.players: list[Obj | None] = []
        self.looks: dict[str, list[Layout]] = {}

    def add(self, tick: Tick) -> None:
        player = tick.state.first(self._domain.player)
        if tick.crossed != NOWHERE or tick.died or player is None:
            self.clear()
        self.tick += 1
        self.players = [*self.players[1 - LONGEST :], player]
        found: dict[str, list[Obj]] = {cls: [] for cls in self.looks}
        for o in tick.state.objects:
            if o is not player:
                found.setdefault(o.cls, []).append(o)
        for cls, objects in found.items():
            looks = self.looks.setdefault(cls, [()] * (len(self.players) - 1))
            if tick.reward > 0 and looks and len(objects) < len(looks[-1]):
                looks.clear()  # It was collected, which is no motion of its own.
            looks.append(tuple(objects))
            del looks[:-LONGEST]

    def of(self, cls: str) -> list[Layout]:
        return self.looks.get(cls) or [()] * len(self.players)

    def track(self, o: Obj, ticks: int) -> list[tuple[int, int]]:
        """Where `o` has been in up to the last `ticks` ticks, with no jump where it wraps."""
        wrap, places = self._domain.wrap, [(o.x, o.y)]
        for look in reversed(self.looks[o.cls][-ticks - 1 : -1]):
            was = next((p for p in look if p.id == o.id and p[4:] == o[4:]), None)
            if was is None:
                break
            dx = was.x - places[-1][0]
            places.append(
                (places[-1][0] + ((dx + wrap // 2) % wrap - wrap // 2 if wrap else dx), was.y)
            )
        return places[::-1]


def velocity(track: list[tuple[int, int]]) -> Velocity:
    (x0, y0), (x1, y1), ticks = track[0], track[-1], max(len(track) - 1, 1)
    return (x1 - x0) / ticks, (y1 - y0) / ticks

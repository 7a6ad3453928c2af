"""Evidence from the model of a game on one screen that release 0.1 saved."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.dynamics.belief import Edge
from oomdp.dynamics.body import Sample, keep_sample
from oomdp.dynamics.credit import Cause, Occurrence
from oomdp.dynamics.evidence import Evidence
from oomdp.dynamics.ground import Unexplained
from oomdp.dynamics.rulebook import CELL_PIXELS
from oomdp.dynamics.simulator import cell
from oomdp.dynamics.terms import OVERLAPPING

_CONVERTED_OCCURRENCES = 20


class _Crossing(NamedTuple):
    """Of an edge. Below 0, `trust` means a wall. `reward` is the sum over the tries that `paid`."""

    trust: int
    tries: int
    paid: int
    reward: float
    deaths: int


class _Ground(msgspec.Struct):
    """An edge is a column, row and side. Places are those of the player's top left corner."""

    bounds: tuple[tuple[int, int], tuple[int, int]] | None
    edges: list[tuple[tuple[int, int, int], _Crossing]]


class _Tally(msgspec.Struct):
    """Sums over `count` contacts; `delay` is over those that were `credited` with an effect."""

    count: float = 0
    credited: float = 0
    deaths: float = 0
    reward: float = 0
    delay: float = 0


class _Bump(msgspec.Struct):
    """Of `count` contacts: those that `turned` an object, by axis, and the ticks that it `lost`."""

    count: int = 0
    turned: tuple[int, int] = (0, 0)
    lost: float = 0


class _Ledger(msgspec.Struct):
    causes: dict[str, _Tally]
    ticks: int


class Released(msgspec.Struct):
    """`samples` are by action + the number of actions * the tick within the action."""

    lengths: dict[int, int]
    samples: dict[int, list[tuple[int, int, int, int, int]]]
    ground: _Ground
    bumps: dict[str, dict[str, _Bump]]
    ledger: _Ledger

    @staticmethod
    def saved_as(saved: dict[str, Any]) -> bool:
        return "ledger" in saved

    def evidence(self, domain: Domain, size: tuple[int, int]) -> Evidence:
        """What actions do, and where a player of this size can go."""
        found, count = Evidence(lengths=dict(self.lengths)), domain.action_count
        for stroke, samples in sorted(self.samples.items()):
            kept = found.samples.setdefault(action := stroke % count, [])
            for before, *steps in samples:
                keep_sample(kept, action, Sample(before % count, *steps))
        for edge, crossing in self._edges(size):
            for _ in range(min(crossing.tries, 4) if crossing.trust < 0 else 1):
                found.ground.push(edge, crossing.trust >= 0)
        return found

    def complete(self, found: Evidence, domain: Domain, size: tuple[int, int]) -> None:
        """Add to `found` the sums of whatever its transitions did not show."""
        found.ticks = max(found.ticks, self.ledger.ticks)
        if not found.ground.range:
            for corner in self.ground.bounds or ():
                found.ground.reach([at + n / 2 for at, n in zip(corner, size)], (1, 1))
            for edge, crossing in self._edges(size):
                paid = crossing.paid - crossing.deaths
                if crossing.paid:
                    sums = Unexplained(crossing.deaths, paid, crossing.reward)
                    found.credit.unexplained.append((edge, sums))
        seen = {cause for cause, _ in found.credit.occurrences}
        for cause in sorted({Cause("touch", cls) for cls in domain.classes} - seen):
            for occurrence in self._occurrences(domain.player, cause.of):
                found.credit.occur(cause, occurrence)

    def _edges(self, size: tuple[int, int]) -> Iterator[tuple[Edge, _Crossing]]:
        for (*corner, side), crossing in self.ground.edges:
            column, row = (cell(at * CELL_PIXELS + n / 2) for at, n in zip(corner, size))
            yield (side, column, row), crossing

    def _occurrences(self, player: str, cls: str) -> Iterator[Occurrence]:
        """Contacts with the effects that the sums give, in their proportions."""
        tally = self.ledger.causes.get(f"touch({player}, {cls})", _Tally())
        own, other = (
            self.bumps.get(a, {}).get(b, _Bump()) for a, b in ((player, cls), (cls, player))
        )
        count = min(round(tally.count), _CONVERTED_OCCURRENCES)
        for i in range(count):
            yield Occurrence(
                tick=-1 - i,
                bits=OVERLAPPING,
                died=i < round(count * tally.deaths / tally.count),
                reward=tally.reward / tally.count,
                delay=round(tally.delay / max(tally.credited, 1)),
                rebounded=2 * max(other.turned) > other.count,
                stunned=own.lost / max(own.count, 1),
                ripe=True,
            )

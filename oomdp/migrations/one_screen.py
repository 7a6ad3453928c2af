"""The first release's model of a game on one screen, which kept only sums of what it had seen."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from oomdp.core.domain import Domain
from oomdp.core.transition import Transition
from oomdp.dynamics.model import Dynamics
from oomdp.dynamics.screen import CELL_PIXELS, Edge, cell
from oomdp.dynamics.steered.credit import Cause, Occurrence
from oomdp.dynamics.steered.engine import SteeredEngine
from oomdp.dynamics.steered.evidence import SteeredEvidence
from oomdp.dynamics.steered.kinematics import StepSample, keep_sample
from oomdp.dynamics.steered.terms import OVERLAPPING
from oomdp.dynamics.steered.walls import Unexplained

# A class's sums become at most this many occurrences.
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


class _OneScreenModel(msgspec.Struct):
    """`samples` are by action + the number of actions * the tick within the action."""

    lengths: dict[int, int]
    samples: dict[int, list[tuple[int, int, int, int, int]]]
    ground: _Ground
    bumps: dict[str, dict[str, _Bump]]
    ledger: _Ledger

    def add_moves(self, found: SteeredEvidence, domain: Domain, size: tuple[int, int]) -> None:
        """Add what actions do, and where a player of this size can go."""
        found.lengths.update(self.lengths)
        for key, samples in sorted(self.samples.items()):
            action = key % domain.action_count
            kept = found.samples.setdefault(action, [])
            for last_key, *steps in samples:
                keep_sample(kept, action, StepSample(last_key % domain.action_count, *steps))
        for edge, crossing in self._edges(size):
            is_wall = crossing.trust < 0
            for _ in range(min(crossing.tries, 4) if is_wall else 1):
                found.walls.add_try(edge, passed=not is_wall)

    def add_rest(self, found: SteeredEvidence, domain: Domain, size: tuple[int, int]) -> None:
        """Add the sums of whatever the run's transitions did not show."""
        if not found.walls.range:
            for corner in self.ground.bounds or ():
                found.walls.add_position([at + n / 2 for at, n in zip(corner, size)], (1, 1))
            for edge, crossing in self._edges(size):
                if crossing.paid:
                    rewards = crossing.paid - crossing.deaths
                    sums = Unexplained(crossing.deaths, rewards, crossing.reward)
                    found.credit.unexplained.append((edge, sums))
        seen = {cause for cause, _ in found.credit.occurrences}
        for cause in sorted({Cause("touch", cls) for cls in domain.classes} - seen):
            for occurrence in self._occurrences(domain.player, cause.of):
                found.credit.add_occurrence(cause, occurrence)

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
                complete=True,
            )


def from_one_screen(
    saved: dict[str, Any], domain: Domain, played: Sequence[Transition]
) -> dict[str, Any]:
    """A model that has the old one's moves and walls, and has learned again from its play."""
    old, model = msgspec.convert(saved, _OneScreenModel, str_keys=True), Dynamics(domain)
    assert isinstance(model.engine, SteeredEngine)
    evidence = model.engine.evidence
    players = (transition.state.first(domain.player) for transition in played)
    size = next(((player.w, player.h) for player in players if player), (0, 0))
    old.add_moves(evidence, domain, size)
    model.fit()
    state = None
    for recorded in played:
        transition = recorded._replace(state=state or model.believe(recorded.state, None))
        if transition.whole:
            model.learn(transition)
        is_over = transition.ended or transition.truncated
        state = None if is_over else model.believe(transition.next_state, transition)
    model.common.ticks = max(model.common.ticks, old.ledger.ticks)
    old.add_rest(evidence, domain, size)
    model.fit()
    return model.to_json()

"""The learner, which turns each tick of an episode into facts and into additions to the map."""

from oomdp.core.jit import Y
from oomdp.core.transition import Tick
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.deaths import (
    learn_death,
    learn_new_level,
    since_last_response,
)
from oomdp.dynamics.platformer.credit.records import TickRecord
from oomdp.dynamics.platformer.credit.ticks import learn_tick
from oomdp.dynamics.platformer.credit.trials import learn_trial
from oomdp.dynamics.platformer.credit.watches import (
    count_broken_watches,
    count_travels,
    look_for_cycles,
    review_watches,
)
from oomdp.dynamics.platformer.directions import side_of
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.facts import Measure
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.mapping import RoomMapper, aged
from oomdp.dynamics.platformer.simulator.body import in_control
from oomdp.dynamics.platformer.simulator.laws import Laws
from oomdp.dynamics.platformer.terrain import UNKNOWN_LAYOUT, layout_signature

_NEW_LAYOUT_CELLS = 9  # Terrain that differs from every layout in this many cells is a new one.
_MAX_LAYOUTS = 128  # This bounds the model of a game whose terrain never repeats.


class PlatformerLearner:
    """Follows one episode, and adds to the `evidence`. Making one ages the evidence's map."""

    def __init__(self, evidence: PlatformerEvidence, laws: Laws, incidents: list[Incident]) -> None:
        evidence.room_map = aged(evidence.room_map)
        self._evidence = evidence
        self._buffer = EvidenceBuffer(evidence, laws, incidents)
        self._mapper = RoomMapper()
        self._trial: list[TickRecord] | None = None

    def learn(
        self,
        laws: Laws,
        before: PlatformerBelief,
        after: PlatformerBelief,
        tick: Tick,
        *,
        first: bool,
        last: bool,
    ) -> bool:
        """Learn from one tick, and return whether the laws need a refit before the next action.

        `first` and `last` say whether the tick begins and ends its action.
        """
        evidence, self._buffer.laws = self._evidence, laws
        if after.feet and not laws.has_basics:
            self._buffer.add(Measure("row", 0, after.feet[Y]), None)
        layout = laws.match_layout(after.scene.terrain).layout
        new_layout = self._is_new_layout(laws, after)
        if new_layout:
            layout = len(evidence.layout_signatures)
            evidence.layout_signatures.append(layout_signature(after.scene.terrain))
        if after.displaced and not self._has_just_gained(tick):
            self._buffer.add(Measure("setback", 0, 0), None)
            tick = tick._replace(died=True)
        evidence.room_map = self._mapper.observe(evidence.room_map, before, after, tick, layout)
        if any(tick.crossed) and after.responded:
            return self._learn_exit(laws, before, side_of(tick.crossed)) or new_layout
        if any(tick.crossed):  # The player is being carried off, and the cause is yet to be found.
            return new_layout
        if tick.died or after.displaced:  # The screen may already be another.
            layout = laws.match_layout(before.scene.terrain).layout
        record = self._record(laws, before, after, tick.reward, layout, first)
        if after.displaced and not tick.died:
            learn_new_level(self._buffer)
            self._start_afresh()
            return True
        if tick.died:
            review_watches(self._buffer, record)
            learn_death(self._buffer)
            self._start_afresh()
            return True
        if after.control_unconfirmed or layout == UNKNOWN_LAYOUT:
            return new_layout
        need_refit = learn_tick(self._buffer, record)
        if last and self._trial and in_control(after.body):
            need_refit |= learn_trial(self._buffer, self._trial)
            self._trial = None
        count_travels(self._buffer, record)
        need_refit |= look_for_cycles(self._buffer, record)
        return need_refit or new_layout

    def _has_just_gained(self, tick: Tick) -> bool:
        """Say whether the player has gained points since it last responded to the stick."""
        records = since_last_response(list(self._buffer.records))
        return tick.reward + sum(record.reward for record in records) > 0

    def _is_new_layout(self, laws: Laws, belief: PlatformerBelief) -> bool:
        """A death may flash the screen, so terrain is believed only while the player responds."""
        known = len(self._evidence.layout_signatures)
        differs = laws.match_layout(belief.scene.terrain).differing_cells >= _NEW_LAYOUT_CELLS
        all_fitted = len(laws.book.layouts) == known
        return differs and all_fitted and known < _MAX_LAYOUTS and (belief.responded or not known)

    def _record(
        self,
        laws: Laws,
        before: PlatformerBelief,
        after: PlatformerBelief,
        reward: float,
        layout: int,
        first: bool,
    ) -> TickRecord:
        """Add a tick to the buffer and to its trial. A free choice begins a new trial."""
        if first and in_control(before.body):
            self._trial = None if before.control_unconfirmed or layout == UNKNOWN_LAYOUT else []
        trial, pressed = self._trial, laws.domain.pressed(after.scene.action)
        chosen = trial is not None and (not trial or (trial[-1].in_chosen_action and not first))
        relations = self._buffer.laws.domain.relations
        record = TickRecord(before, after, pressed, reward, layout, trial, chosen, relations)
        self._buffer.records.append(record)
        if trial is not None:
            trial.append(record)
        return record

    def _learn_exit(self, laws: Laws, before: PlatformerBelief, side: int) -> bool:
        self._buffer.add(Measure("exit", 0, side), None)
        need_refit = not before.world.exits[side]
        if side == before.location.port.side:  # The player has turned back.
            layout = laws.match_layout(before.scene.terrain).layout
            need_refit |= count_broken_watches(self._buffer, before, layout)
        self._start_afresh()
        return need_refit

    def _start_afresh(self) -> None:
        """Nothing before a death or a new screen can be the cause of what follows it."""
        self._buffer.records.clear()
        self._trial = None

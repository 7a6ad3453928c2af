"""Finding the contacts, exits and meter crossings of a stretch of play, and what comes of each."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, X, Y, compiled
from oomdp.core.transition import Tick
from oomdp.dynamics.engine import CommonEvidence
from oomdp.dynamics.incidents import Incident, ObjectKey
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.relations import range_table
from oomdp.dynamics.scene import TrackChanges
from oomdp.dynamics.screen import Point, axis_of, side_towards
from oomdp.dynamics.steered.collisions import MovingBox, contact_case, meet
from oomdp.dynamics.steered.credit import (
    DEATH,
    EARLY_TICKS,
    GAIN,
    LARGE_GAIN,
    LOSS,
    Cause,
    Occurrence,
    RewardOrDeath,
)
from oomdp.dynamics.steered.evidence import EXIT_MARGIN_PIXELS, SteeredEvidence
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.steered.tables import Tables
from oomdp.dynamics.steered.terms import (
    FIRST_RELATION_TERM,
    GRAZE_PIXELS,
    OVERLAP_PIXELS,
    OVERLAPPING,
    geometry,
    pred,
)
from oomdp.dynamics.tracks import ELSEWHERE, ON_PLAYER, SHOT, Track, at_rows, select

# Boxes may part for this long within one contact.
_PARTING_TICKS = 4
# An object shows within this time whether a contact has changed it.
_CHANGE_TICKS = 3
# A contact may disturb the player's motion for this long.
_DISTURBED_TICKS = 16
# A step is lost if it is off by over this share of the player's top speed.
_STUN_ERROR = 0.6
# A rebound has the credit for the rewards of at most this many ticks.
_RALLY_TICKS = 150
# In pixels of a bar: the distance between its levels, and the greatest change that is no refill.
_LEVEL_STEP = 4
_REFILL_STEP = 8
# Stands for the player where a shot would have its serial.
_PLAYER = -1
_EFFECTS = {DEATH: "kills", GAIN: "pays", LARGE_GAIN: "pays", LOSS: "costs"}


class LastAnswer(NamedTuple):
    """The last `tick` of training at which the joystick moved the player, and the `scene` then."""

    tick: int
    scene: SteeredScene


@dataclass
class _OpenContact:
    """`track` is the object as it was when the contact began. They last touched at `last_tick`."""

    occurrence: Occurrence
    track: Track
    last_tick: int


class EventFinder:
    """Adds occurrences, rewards and deaths to the evidence.

    When an occurrence's window has passed, it and its effects are appended to `incidents`.
    """

    def __init__(
        self,
        evidence: SteeredEvidence,
        common: CommonEvidence,
        max_delay: int,
        incidents: list[Incident],
    ) -> None:
        self._evidence, self._common, self._max_delay = evidence, common, max_delay
        self._incidents, self._episode_tick = incidents, 0
        self._recent: deque[tuple[Cause, Occurrence]] = deque()
        # For each of those, its tick within the episode and the objects that took part.
        self._witnessed: deque[tuple[int, tuple[ObjectKey, ...]]] = deque()
        # By the serials of the shot or `_PLAYER`, and of the object.
        self._contacts: dict[tuple[int, int], _OpenContact] = {}
        # An effect waits here for the causes that may show after it.
        self._waiting: deque[RewardOrDeath] = deque()
        self._rally: Occurrence | None = None

    @property
    def player_is_disturbed(self) -> bool:
        """Whether something that moves has just run into the player, and is still there."""
        return any(
            subject == _PLAYER
            and any(contact.track.velocity)
            and not (contact.occurrence.vanished or contact.occurrence.rebounded)
            for (subject, _), contact in self._contacts.items()
        )

    def touched_by_player(self, within: int = _DISTURBED_TICKS) -> set[int]:
        """The serials of the objects that the player has touched `within` so many ticks."""
        return {
            serial
            for (subject, serial), contact in self._contacts.items()
            if subject == _PLAYER and self._common.ticks - contact.last_tick <= within
        }

    def observe(
        self,
        tables: Tables,
        changes: TrackChanges[SteeredScene],
        tick: Tick,
        answer: LastAnswer,
        game_over: bool,
    ) -> None:
        """Learn from one tick."""
        self._episode_tick = changes.now.tick
        self._find_contacts(tables, changes)
        self._follow_contacts(tables, changes)
        self._find_exits(tables, changes, game_over)
        self._find_meter_crossings(tables, changes)
        self._follow_rally(tick)
        self._find_effects(tables, changes, tick, answer)
        ticks = self._common.ticks
        self._open_effects(until=ticks - EARLY_TICKS)
        while self._recent and self._recent[0][1].tick < ticks - self._max_delay - EARLY_TICKS:
            self._complete_oldest()

    def finish(self) -> None:
        """Close every window, since no more ticks will follow."""
        self._open_effects(until=self._common.ticks)
        while self._recent:
            self._complete_oldest()

    def _complete_oldest(self) -> None:
        (cause, occurrence), (tick, objects) = self._recent.popleft(), self._witnessed.popleft()
        occurrence.complete = True
        self._incidents += [
            Incident(
                on=cause.on,
                of=cause.of,
                tick=tick,
                effect=effect,
                delay=delay,
                objects=objects,
                detail=cause.detail,
                bits=occurrence.bits,
            )
            for effect, delay in _effects_after(occurrence)
        ]

    def _report_place(self, player: str, effect: RewardOrDeath, tick: int) -> None:
        """The player was leaving the effect's edges at this `tick` of the episode."""
        name, delay = _EFFECTS[effect.kind], self._episode_tick - tick
        self._incidents += [
            Incident(on="place", of=player, tick=tick, effect=name, delay=delay, edge=edge)
            for edge in effect.edges
        ]

    def _find_effects(
        self, tables: Tables, changes: TrackChanges[SteeredScene], tick: Tick, answer: LastAnswer
    ) -> None:
        ticks = self._common.ticks
        if tick.reward:
            edges = changes.before.edges_towards(changes.now.predicted_step)
            self._waiting.append(RewardOrDeath(ticks, tick.reward, answer.tick, edges, []))
            self._report_place(tables.domain.player, self._waiting[-1], changes.before.tick)
        if tick.died:
            # The place of a death is where the player last answered the joystick.
            edges = answer.scene.edges_towards(answer.scene.step)
            edges = edges or [changes.now.edge_towards(X, 1)]
            self._waiting.append(RewardOrDeath(ticks, 0.0, answer.tick, edges, []))
            self._report_place(tables.domain.player, self._waiting[-1], answer.scene.tick)

    def _open_effects(self, until: int) -> None:
        while self._waiting and self._waiting[0].tick <= until:
            self._evidence.credit.add_effect(self._waiting.popleft(), self._recent, self._max_delay)

    def _follow_rally(self, tick: Tick) -> None:
        if self._rally:
            self._rally.later += tick.reward
            if tick.died or tick.reward < 0 or self._common.ticks - self._rally.tick > _RALLY_TICKS:
                self._rally = None

    def _occur(
        self, cause: Cause, bits: int = 0, objects: tuple[ObjectKey, ...] = ()
    ) -> Occurrence:
        """Add an occurrence in this tick. Two of one cause in one tick are the same one."""
        for known, occurrence in reversed(self._recent):
            if occurrence.tick < self._common.ticks:
                break
            if known == cause:
                _deepen(occurrence, bits)
                return occurrence
        occurrence = Occurrence(self._common.ticks, bits)
        self._evidence.credit.add_occurrence(cause, occurrence)
        self._recent.append((cause, occurrence))
        self._witnessed.append((self._episode_tick, objects))
        return occurrence

    def _find_contacts(self, tables: Tables, changes: TrackChanges[SteeredScene]) -> None:
        before = changes.before
        if before.in_sight:
            box = _moved(*before.box, changes.now.step or (0.0, 0.0))
            self._add_contacts(tables, before.tracks, None, box)
        for shot in select(before.tracks, before.tracks["origin"] == SHOT):
            box = _moved(shot.middle, shot.size, shot.velocity)
            self._add_contacts(tables, before.tracks, shot, box)

    def _add_contacts(
        self, tables: Tables, tracks: Array, shot: Track | None, box: MovingBox
    ) -> None:
        """`box` is the `shot`'s, or else the player's."""
        subject = shot.serial if shot else _PLAYER
        relations = tables.domain.relations if subject == _PLAYER else ()
        rows, terms = _touched(tracks, box, range_table(relations))
        if not len(rows):
            return
        ticks, classes = self._common.ticks, tables.domain.classes
        for track, bits in zip(at_rows(tracks, rows), terms.tolist()):
            cause = Cause("shot" if shot else "touch", classes[track.cls])
            if contact := self._contacts.get((subject, track.serial)):
                contact.last_tick = ticks
                if ticks - contact.occurrence.tick <= _PARTING_TICKS:
                    _deepen(contact.occurrence, bits)
                # It is a new contact only if a long graze has now become an overlap.
                if contact.occurrence.bits & OVERLAPPING or not bits & OVERLAPPING:
                    continue
            objects = tuple((classes[each.cls], each.id) for each in (track, shot) if each)
            occurrence = self._occur(cause, bits, objects)
            self._contacts[subject, track.serial] = _OpenContact(occurrence, track, ticks)

    def _follow_contacts(self, tables: Tables, changes: TrackChanges[SteeredScene]) -> None:
        """Note what the open contacts have done to their objects, shots and the player."""
        ticks = self._common.ticks
        for (subject, serial), contact in list(self._contacts.items()):
            occurrence, age = contact.occurrence, ticks - contact.occurrence.tick
            if subject == _PLAYER and age <= _DISTURBED_TICKS and any(contact.track.velocity):
                occurrence.stunned += self._lost_motion(tables, changes)
            if subject != _PLAYER and age == _CHANGE_TICKS - 1:
                occurrence.stopped = not changes.is_present(subject)
            if age == _CHANGE_TICKS:
                occurrence.rebounded = subject == _PLAYER and changes.has_turned_back(contact.track)
                occurrence.vanished = not (occurrence.rebounded or changes.is_present(serial))
                if occurrence.rebounded:
                    self._rally = occurrence
            if ticks - contact.last_tick > _PARTING_TICKS and age > _DISTURBED_TICKS:
                del self._contacts[subject, serial]

    def _lost_motion(self, tables: Tables, changes: TrackChanges[SteeredScene]) -> float:
        """How far the player's step was off with no wall to explain it, in ticks at top speed."""
        now = changes.now
        if now.step is None or now.ticks_since_motion:
            return 0.0
        error = abs(now.step[X] - now.predicted_step[X]) + abs(now.step[Y] - now.predicted_step[Y])
        error /= max(*tables.speed, 1)
        if error <= _STUN_ERROR:
            return 0.0
        walls, edges = (
            tables.walls_in(now.terrain),
            changes.before.edges_towards(now.predicted_step),
        )
        obstructed = any(walls[edge] or self._evidence.walls.is_wall(edge) for edge in edges)
        return 0.0 if obstructed else min(error, 2)

    def _find_exits(
        self, tables: Tables, changes: TrackChanges[SteeredScene], game_over: bool
    ) -> None:
        before, now = changes.before, changes.now
        present = set() if game_over else set(now.tracks["serial"].tolist())
        for serial, track in changes.earlier.items():
            if serial not in present and serial not in self.touched_by_player(_CHANGE_TICKS - 1):
                self._add_exit(tables, track)
        if now.step:
            for side, end in enumerate(self._evidence.walls.range):
                was, at = (abs(end - scene.middle[axis_of(side)]) for scene in (before, now))
                if at <= EXIT_MARGIN_PIXELS < was:
                    self._occur(Cause("leaves", tables.domain.player, side))

    def _add_exit(self, tables: Tables, track: Track) -> None:
        """An object that has vanished has left, if it was near the furthest that its class goes."""
        cls = tables.domain.classes[track.cls]
        motion = self._common.motions.get(cls)
        if motion is None or track.origin != ELSEWHERE:
            return
        for axis in (Y,) if tables.domain.wrap else (X, Y):
            side, speed = side_towards(axis, track.velocity[axis]), abs(track.velocity[axis])
            distance = abs(motion.range[side] - track.middle[axis])
            if speed > 1 and distance < 2 * max(speed, motion.speeds[axis]) + EXIT_MARGIN_PIXELS:
                self._occur(Cause("leaves", cls, side), objects=((cls, track.id),))

    def _find_meter_crossings(self, tables: Tables, changes: TrackChanges[SteeredScene]) -> None:
        """A refill follows every death and causes none, so a crossing must go the law's way."""
        for law in tables.book.meters:
            if (level := changes.now.meters.get(law.meter)) is None:
                continue
            was = changes.before.meters.get(law.meter, level)
            crossed = was // _LEVEL_STEP != level // _LEVEL_STEP
            drift = law.per_shot if abs(law.per_shot) >= 0.5 else law.per_tick
            if crossed and abs(level - was) <= _REFILL_STEP and drift * (level - was) > 0:
                line = max(was, level) // _LEVEL_STEP * _LEVEL_STEP
                trigger = Cause("rises" if level > was else "falls", law.meter, line)
                self._occur(trigger)


def _effects_after(occurrence: Occurrence) -> list[tuple[str, int]]:
    """Each effect that came in an occurrence's window, with its delay; or else the effect ""."""
    effects = [(_EFFECTS[kind], max(delay, 0)) for kind, delay in occurrence.followed]
    changes = {
        "rebounds": occurrence.rebounded,
        "stops": occurrence.stopped,
        "stuns": occurrence.stunned > 2,
    }
    effects += [(name, _CHANGE_TICKS) for name, happened in changes.items() if happened]
    return effects or [("", _CHANGE_TICKS)]


def _deepen(occurrence: Occurrence, bits: int) -> None:
    """If a graze has become an overlap, note that, with the relations under which it did."""
    if bits & OVERLAPPING and not occurrence.bits & OVERLAPPING:
        relations = -1 << FIRST_RELATION_TERM
        occurrence.bits = occurrence.bits & ~relations | bits & relations | OVERLAPPING


def _moved(middle: Point, size: Point, step: Point) -> MovingBox:
    x, y = middle[X] + step[X], middle[Y] + step[Y]
    return MovingBox(x, y, step[X], step[Y], size[X] / 2, size[Y] / 2)


@compiled
def _touched(tracks: Array, box: MovingBox, relations: Array) -> tuple[Array, Array]:
    """The rows of the tracks that `box` touches in the next tick if they go straight, and `pred`.

    The next observation alone would miss a contact that ends in a bounce or a vanishing.
    """
    rows, terms = np.empty((2, len(tracks)), np.int64)
    path, count = np.zeros((1, 2), PATH), 0
    for row in range(len(tracks)):
        track = tracks[row]
        if track.origin == SHOT or track.origin == ON_PLAYER:
            continue
        for axis in (X, Y):
            path[0, 0].middle[axis] = track.middle[axis]
            path[0, 1].middle[axis] = track.middle[axis] + track.velocity[axis]
            path[0, 1].half_size[axis] = track.size[axis] / 2
        dx, dy, reach_x, reach_y = meet(path, 0, 1, box)
        depth = min(reach_x - abs(dx), reach_y - abs(dy))
        if depth >= -GRAZE_PIXELS:
            offset = dx / reach_x if box.half_width >= box.half_height else dy / reach_y
            rows[count], terms[count] = row, pred(track, geometry(offset))
            terms[count] |= contact_case(relations, path, 0, 1, box) << FIRST_RELATION_TERM
            if depth < OVERLAP_PIXELS:
                terms[count] &= ~OVERLAPPING
            count += 1
    return rows[:count], terms[:count]

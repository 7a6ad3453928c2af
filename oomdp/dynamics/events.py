"""Finding one episode's contacts, exits and meter crossings, and what comes of each."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.core.transition import Tick
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.credit import EARLY_TICKS, LATE_TICKS, Cause, Effect, Occurrence
from oomdp.dynamics.evidence import EXIT_MARGIN_PIXELS, Evidence
from oomdp.dynamics.simulator import AT, meet
from oomdp.dynamics.tables import Tables
from oomdp.dynamics.terms import GRAZE_PIXELS, OVERLAP_PIXELS, OVERLAPPING, geometry, pred

# In ticks: how long boxes may part within one contact, how soon its objects show a change, how
# long it may upset the player, and how long a rebound answers for the rewards that follow.
_PARTING, _CHANGE, _UPSET, _RALLY = 4, 3, 16, 150
# In a meter's units: between levels, the most that is no refill, and the least that a shot costs.
_LEVEL_STEP, _REFILL_STEP, _SHOT_STEP = 4, 8, 0.5
_PLAYER = -1.0


@compiled
def _contacts(tracks: Array, box: tuple[float, float, float, float, float, float]) -> Array:
    """The row and terms of each track that a box touches in the next tick, if it goes straight.

    The next look alone would miss a contact that ends in a bounce or a vanishing.
    """
    paths, found, count = np.zeros((1, 2, 6)), np.empty((len(tracks), 2), np.int64), 0
    for i in range(len(tracks)):
        if tracks[i, tr.ORIGIN] == tr.SHOT or tracks[i, tr.ORIGIN] == tr.ON_PLAYER:
            continue
        for axis in range(2):
            paths[0, 0, axis] = tracks[i, tr.X + axis]
            paths[0, 1, axis] = tracks[i, tr.X + axis] + tracks[i, tr.VX + axis]
            paths[0, 1, 2 + axis] = tracks[i, tr.W + axis] / 2
        across, down, rx, ry = meet(paths, 0, 1, box)
        depth = min(rx - abs(across), ry - abs(down))
        if depth >= -GRAZE_PIXELS:
            shape = geometry(across / rx if box[4] >= box[5] else down / ry)
            found[count, 0] = i
            found[count, 1] = pred(tracks[i], shape) ^ (
                OVERLAPPING if depth < OVERLAP_PIXELS else 0
            )
            count += 1
    return found[:count]


class Sighting(NamedTuple):
    """A cause with the terms that held in one tick, and where on the screen, if anywhere."""

    cause: Cause
    bits: int = 0
    at: tuple[float, float] | None = None


@dataclass
class _Contact:
    """`track` is as it was at the start, and `last` is the latest tick of touching."""

    occurrence: Occurrence
    track: list[float]
    last: int


def _moves(track: list[float]) -> bool:
    return bool(track[tr.VX] or track[tr.VY])


class Step:
    """Two scenes in a row, with their tracks as lists."""

    def __init__(self, before: Scene, now: Scene) -> None:
        self.before, self.now = before, now

    @cached_property
    def moving(self) -> list[list[float]]:
        tracks = self.now.tracks
        # A jump is timed to the pixel, so the ticks between a slow object's steps count too.
        return list(
            tracks[
                (
                    tracks[:, tr.RESTED]
                    <= np.minimum(tracks[:, tr.AGE] - 1, 2 * (self.now.stance is not None))
                )
                & (tracks[:, tr.AGE] > 0)
            ].tolist()
        )

    @cached_property
    def earlier(self) -> dict[float, list[float]]:
        """The tracks that had been moving, by serial."""
        tracks = self.before.tracks
        return {t[tr.SERIAL]: t for t in tracks[tracks[:, tr.RESTED] == 0].tolist()}

    def has_turned(self, old: list[float]) -> bool:
        """Whether it has turned back. The track may be new, as what overlaps is often lost."""
        alike = [t for t in self.moving if t[tr.CLS] == old[tr.CLS]]
        same = [t for t in alike if t[tr.SERIAL] == old[tr.SERIAL] or len(alike) == 1]
        return any(old[v] * new[v] < -1 for new in same for v in (tr.VX, tr.VY))

    def track(self, serial: float) -> list[float] | None:
        rows = self.now.tracks[self.now.tracks[:, tr.SERIAL] == serial]
        return list(rows[0].tolist()) if len(rows) else None


class Events:
    """Adds an episode's occurrences and effects to the evidence. `sightings` are a tick's."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.sightings: list[Sighting] = []
        self._recent: deque[tuple[Cause, Occurrence]] = deque()
        self._contacts: dict[tuple[float, float], _Contact] = {}
        self._due: deque[Effect] = deque()
        self._rally: Occurrence | None = None

    @property
    def upset(self) -> bool:
        """Whether something that moves has just run into the player, and is still there."""
        return any(
            subject == _PLAYER
            and _moves(c.track)
            and not (c.occurrence.vanished or c.occurrence.rebounded)
            for (subject, _), c in self._contacts.items()
        )

    def touching_player(self, serial: float, within: int = _UPSET) -> bool:
        """Whether it has touched him `within` so many ticks."""
        contact = self._contacts.get((_PLAYER, serial))
        return contact is not None and self._evidence.ticks - contact.last <= within

    def see(
        self, tables: Tables, step: Step, tick: Tick, answered: tuple[int, Scene], last: bool
    ) -> None:
        """`answered` is the last tick at which the stick moved the player, and his scene then."""
        before, now, ticks = step.before, step.now, self._evidence.ticks
        self.sightings = []
        if before.player and before.in_sight:
            dx, dy = now.step or (0.0, 0.0)
            x, y = before.body[AT] + dx, before.body[AT + 1] + dy
            self._touch(
                tables, before, _PLAYER, (x, y, dx, dy, before.player.w / 2, before.player.h / 2)
            )
        for shot in before.tracks[before.tracks[:, tr.ORIGIN] == tr.SHOT].tolist():
            x, y, w, h, serial, vx, vy = shot[tr.X : tr.VY + 1]
            self._touch(tables, before, serial, (x + vx, y + vy, vx, vy, w / 2, h / 2))
        self._follow_contacts(tables, step)
        self._exits(tables, step, last)
        self._levels(tables, step)
        if self._rally:
            self._rally.later += tick.reward
            if tick.died or tick.reward < 0 or ticks - self._rally.tick > _RALLY:
                self._rally = None
        if tick.reward:
            self._due.append(Effect(ticks, tick.reward, answered[0], before.edges(now.meant), []))
        if tick.died:
            edges = answered[1].edges(answered[1].step or (0, 0)) or now.edges((1, 0))
            self._due.append(Effect(ticks, 0.0, answered[0], edges, []))
        self._settle(ticks - EARLY_TICKS)
        while self._recent and self._recent[0][1].tick < ticks - LATE_TICKS - EARLY_TICKS:
            self._recent.popleft()[1].ripe = True

    def end(self) -> None:
        self._settle(self._evidence.ticks)
        for _, occurrence in self._recent:
            occurrence.ripe = True

    def _settle(self, until: int) -> None:
        while self._due and self._due[0].tick <= until:
            self._evidence.credit.add(self._due.popleft(), list(self._recent))

    def _happen(self, cause: Cause, at: tuple[float, float] | None) -> None:
        self.sightings.append(Sighting(cause, 0, at))
        self._occur(cause, 0)

    def _occur(self, cause: Cause, bits: int) -> Occurrence:
        """Two of a cause in one tick are one occurrence."""
        ticks = self._evidence.ticks
        for known, occurrence in reversed(self._recent):
            if occurrence.tick < ticks:
                break
            if known == cause:
                occurrence.bits |= bits & OVERLAPPING
                return occurrence
        self._evidence.credit.occur(cause, occurrence := Occurrence(ticks, bits))
        self._recent.append((cause, occurrence))
        return occurrence

    def _touch(self, tables: Tables, scene: Scene, subject: float, box: tuple[float, ...]) -> None:
        ticks = self._evidence.ticks
        for row, bits in _contacts(scene.tracks, box).tolist():  # type: ignore[arg-type]
            track = scene.tracks[row].tolist()
            cls = tables.domain.classes[int(track[tr.CLS])]
            cause = Cause("touch" if subject == _PLAYER else "shot", cls)
            self.sightings.append(Sighting(cause, bits, (box[0], box[1])))
            if contact := self._contacts.get((subject, track[tr.SERIAL])):
                contact.last = ticks
                if ticks - contact.occurrence.tick <= _PARTING:
                    contact.occurrence.bits |= bits & OVERLAPPING
                if contact.occurrence.bits & OVERLAPPING or not bits & OVERLAPPING:
                    continue
            occurrence = self._occur(cause, bits)
            self._contacts[subject, track[tr.SERIAL]] = _Contact(occurrence, track, ticks)

    def _follow_contacts(self, tables: Tables, step: Step) -> None:
        ticks, now = self._evidence.ticks, step.now
        for (subject, serial), (occurrence, old, last) in [
            (k, vars(c).values()) for k, c in self._contacts.items()
        ]:
            age = ticks - occurrence.tick
            if subject == _PLAYER and now.step and age <= _UPSET and not now.calm:
                error = abs(now.step[0] - now.meant[0]) + abs(now.step[1] - now.meant[1])
                error /= max(*tables.speed.tolist(), 1)
                edges, walls = step.before.edges(now.meant), tables.walls_in(now.terrain)
                free = not any(walls[edge] or self._evidence.ground.is_wall(edge) for edge in edges)
                occurrence.stunned += min(error, 2) * (error > 0.6 and free and _moves(old))
            if age == _CHANGE - 1 and subject != _PLAYER:
                occurrence.stopped = step.track(subject) is None
            if age == _CHANGE:
                occurrence.rebounded = subject == _PLAYER and step.has_turned(old)
                occurrence.vanished = step.track(serial) is None and not occurrence.rebounded
                self._rally = occurrence if occurrence.rebounded else self._rally
            if ticks - last > _PARTING and age > _UPSET:
                del self._contacts[subject, serial]

    def _exits(self, tables: Tables, step: Step, last: bool) -> None:
        """An object leaves if it vanishes near the furthest that its class has been."""
        present = set() if last else set(step.now.tracks[:, tr.SERIAL].tolist())
        for track in (track for serial, track in step.earlier.items() if serial not in present):
            cls = tables.domain.classes[int(track[tr.CLS])]
            motion = self._evidence.motions.get(cls)
            if motion is None or self.touching_player(track[tr.SERIAL], _CHANGE - 1):
                continue
            for axis in range(bool(tables.domain.wrap), 2):
                side, speed = 2 * axis + (track[tr.VX + axis] < 0), abs(track[tr.VX + axis])
                room = abs(motion.range[side] - track[tr.X + axis])
                near = room < 2 * max(speed, motion.speeds[axis]) + EXIT_MARGIN_PIXELS
                if near and speed > 1 and track[tr.ORIGIN] == tr.ELSEWHERE:
                    self._happen(Cause("leaves", cls, side), (track[tr.X], track[tr.Y]))
        for side, end in enumerate(self._evidence.ground.range if step.now.step else ()):
            was, at = (abs(end - scene.body[side // 2]) for scene in (step.before, step.now))
            if at <= EXIT_MARGIN_PIXELS < was:
                self._happen(Cause("leaves", tables.domain.player, side), None)

    def _levels(self, tables: Tables, step: Step) -> None:
        """A refill follows every death, and causes none: a crossing must go the way of the law."""
        for law in (law for law in tables.book.meters if law.meter in step.now.meters):
            value = step.now.meters[law.meter]
            was = step.before.meters.get(law.meter, value)
            crossed = was // _LEVEL_STEP != value // _LEVEL_STEP
            drift = law.per_shot if abs(law.per_shot) >= _SHOT_STEP else law.per_tick
            if crossed and abs(value - was) <= _REFILL_STEP and drift * (value - was) > 0:
                level = max(was, value) // _LEVEL_STEP * _LEVEL_STEP
                self._happen(Cause("rises" if value > was else "falls", law.meter, level), None)

"""Turning each tick of an episode into evidence."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.transition import Tick
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.belief import Edge, Scene
from oomdp.dynamics.body import KNOWN_AFTER_TICKS, Sample, keep_sample
from oomdp.dynamics.credit import LATE_TICKS
from oomdp.dynamics.events import Events, Step
from oomdp.dynamics.evidence import Evidence
from oomdp.dynamics.motion import MotionEvidence, forecast_errors
from oomdp.dynamics.routes import on_a_way
from oomdp.dynamics.shots import (
    DELAYS,
    KEPT_LAUNCHES,
    KEPT_PRESSES,
    METER_TICKS,
    Launch,
    MeterEvidence,
    Press,
)
from oomdp.dynamics.simulator import AT, FACING, SPREAD_TICKS, cell
from oomdp.dynamics.solids import SolidEvidence, colours_ahead, floor_colour
from oomdp.dynamics.tables import LAG, PUSH, Tables

# A tick is learned from this much later, when it is known whether the player was in control.
_WAIT_TICKS = 8
_LIVE_TICKS = 3
_MAX_WATCHED = 12


@dataclass
class _Pending:
    """`way` is the side that a shot which appeared in this tick left by, or -1."""

    before: Scene
    now: Scene
    upset: bool
    way: int = -1
    launch: Launch | None = None


class Learner:
    """Follows one episode."""

    def __init__(self, evidence: Evidence, start: Scene) -> None:
        self._evidence, self.events = evidence, Events(evidence)
        self._pending: deque[_Pending] = deque(maxlen=_WAIT_TICKS + _LIVE_TICKS + 1)
        self._answered = evidence.ticks, start
        self._checked = self._metered = start
        self._shots = self._idle = 0
        if start.player and evidence.rises.level is None:
            evidence.rises.level = start.player.y + start.player.h
        self._rows: list[tuple[float, int, bool]] = []

    def learn(self, tables: Tables, before: Scene, now: Scene, tick: Tick, last: bool) -> None:
        evidence, step = self._evidence, Step(before, now)
        evidence.ticks += 1
        if tables.book.gravity:
            self._pending.append(_Pending(before, now, False))
            self._motions(tables, step)
            return
        feet = (
            now.body[AT + 1] + now.box[3] / 2,
            now.action,
            not tables.domain.pressed(now.action) - {"fire"},
        )
        self._rows = [*self._rows[-20:], feet] if now.step else []
        evidence.rises.watch(self._rows)
        if now.step and _follows(now.step, now.meant):
            self._answered = evidence.ticks, now
        self.events.see(tables, step, tick, self._answered, last)
        self._pending.append(_Pending(before, now, self.events.upset))
        self._motions(tables, step)
        self._meters(now)
        if len(self._pending) == self._pending.maxlen:
            self._act(tables, list(self._pending))

    def end(self) -> None:
        self.events.end()

    def _motions(self, tables: Tables, step: Step) -> None:
        now, classes, motions = step.now, tables.domain.classes, self._evidence.motions
        for track in now.tracks[now.tracks[:, tr.ORIGIN] == tr.SHOT].tolist():
            if not track[tr.AGE]:
                self._pending[-1].way = _way(track[tr.VX], track[tr.VY])
                self._shots += 1
        for number, track in enumerate(step.moving):
            cls, serial = classes[int(track[tr.CLS])], track[tr.SERIAL]
            if track[tr.ORIGIN] == tr.SHOT:
                self._launch(cls, track)
            elif number < _MAX_WATCHED or cls not in motions or now.tick % 4 == 0:
                free = not self.events.touching_player(serial)
                motion = motions.get(cls) or motions.setdefault(cls, MotionEvidence())
                motion.watch(track, step.earlier.get(serial) if free else None)
                if tables.book.solids or tables.book.body.maze:
                    motion.place(on_a_way(tables.walls_in(now.terrain), track[tr.X], track[tr.Y]))
        if now.tick - self._checked.tick >= SPREAD_TICKS:
            old, self._checked = self._checked, now
            tracks = _unturned(old.tracks, now.tracks, tables.rebounding)
            found = forecast_errors(tracks, now.tracks, tables.motions, now.box, tables.domain.wrap)
            for number, *errors in found[:_MAX_WATCHED].tolist() if not now.calm else ():
                if motion_ := motions.get(classes[int(number)]):
                    motion_.check(errors)

    def _launch(self, cls: str, track: list[float]) -> None:
        """Note a shot in the tick at which it appeared, with its mean velocity so far."""
        age = int(track[tr.AGE])
        if age < min(_WAIT_TICKS - DELAYS, len(self._pending)):
            first = self._pending[-1 - age]
            dx, dy = (first.now.body[AT + i] + track[tr.BX + i] for i in (0, 1))
            vx, vy = (track[tr.X] - dx) / age, (track[tr.Y] - dy) / age
            offset = float(dx - first.before.body[AT]), float(dy - first.before.body[AT + 1])
            self._shots += first.way < 0
            first.way = _way(vx, vy)
            aslant = abs((first.now.step or (0, 0))[1 - first.way // 2]) > 1
            size = track[tr.W], track[tr.H]
            first.launch = Launch(cls, *offset, float(vx), float(vy), *size, bool(aslant))

    def _meters(self, now: Scene) -> None:
        if now.tick - self._metered.tick >= METER_TICKS:
            for name, value in now.meters.items():
                meter = self._evidence.meters.setdefault(name, MeterEvidence())
                was, ground = self._metered.meters.get(name, 0), self._evidence.ground
                sides = [s for s in range(4) if ground.at_limit(s, now.body[s // 2], 4)]
                # When it is empty or at rest, a meter does not show its law.
                if value and was and (value != was or not now.calm):
                    meter.add(self._shots, value - was, sum(1 << side for side in sides))
            self._metered, self._shots = now, 0

    def _act(self, tables: Tables, window: list[_Pending]) -> None:
        """Learn what the action did in the tick that has `_LIVE_TICKS` before it in `window`."""
        evidence, tick = self._evidence, window[_LIVE_TICKS]
        before, now = tick.before, tick.now
        if tick.launch:
            launches = evidence.launches.setdefault(tick.way, [])
            launches[:] = [*launches[-KEPT_LAUNCHES:], tick.launch]
        # A pause, or a death, looks like an action that does nothing.
        moves = [any(each.now.step or ()) for each in window[: 2 * _LIVE_TICKS + 1]]
        live = any(moves[: _LIVE_TICKS + 1]) and any(moves[_LIVE_TICKS:])
        self._idle = 0 if any(moves) else self._idle + 1
        samples = evidence.samples.setdefault(now.action, [])
        immobile = self._idle > 2 * LATE_TICKS and len(samples) < KNOWN_AFTER_TICKS
        if now.step is None or before.step is None:
            return
        armed = not (before.tracks[:, tr.ORIGIN] == tr.SHOT).any()
        ways = tuple(each.way for each in window[_LIVE_TICKS : _LIVE_TICKS + DELAYS])
        if armed and (live or max(ways) >= 0):
            others = tuple(window[_LIVE_TICKS + i].now.action for i in (-2, -1))
            presses = evidence.presses.setdefault(now.action, [])
            presses[:] = [*presses[-KEPT_PRESSES:], Press(int(before.body[FACING]), others, ways)]
        if (live and not tick.upset) or immobile:
            sample = Sample(before.action, *before.step, *now.step, self._free(tables, before, now))
            keep_sample(samples, now.action, sample)
        if any(moves[_LIVE_TICKS - 1 : _LIVE_TICKS + 2]):
            self._tread(tables, before, now)

    def _free(self, tables: Tables, before: Scene, now: Scene) -> int:
        """A sample's `free`."""
        ground, law, free = self._evidence.ground, tables.moves[tables.move_of[now.action]], 3
        way = law[PUSH] + law[LAG], law[PUSH + 1] + law[LAG + 1]
        for edge in before.edges(way if any(way) else before.step or (0, 0)):
            shut = ground.is_wall(edge) or self._meets_solid(tables, before, edge[0])
            free *= not shut or ground.at_limit(edge[0], now.body.item(edge[0] // 2), 4)
        for side, *_ in before.edges(now.meant) + before.edges(now.step or (0, 0)):
            if ground.at_limit(side, now.body[AT + side // 2], 1) and len(tables.book.body.firm):
                free &= ~(1 << side // 2)
        return free

    def _tread(self, tables: Tables, before: Scene, now: Scene) -> None:
        """Mark the edges that the player has just passed, and those that stopped him."""
        ground, (dx, dy) = self._evidence.ground, now.step or (0, 0)
        for scene in (before, now) if _follows((dx, dy), now.meant) else ():
            ground.reach(scene.body[:2].tolist(), tables.speed.tolist())
        law = tables.moves[tables.move_of[now.action]]
        for axis, moved in enumerate((dx, dy)):
            meant, pushed = now.meant[axis], law[PUSH + axis] + law[LAG + axis]
            if cell(before.body[axis]) != cell(now.body[axis]) and abs(moved) > min(
                1, tables.speed[axis] / 3
            ):
                ground.cross(before.edges((moved * (1 - axis), moved * axis))[0], now.body[:2])
            elif before.reverses(axis, now.meant):
                continue
            elif abs(meant) > 1 and meant * pushed > 0 and moved * meant <= 0:
                self._stop(tables, before, before.edges((meant * (1 - axis), meant * axis))[0])
            if abs(moved) > 1 and moved * meant > 0:
                self._note_terrain(now, 2 * axis + (moved < 0), stopped=False)

    def _stop(self, tables: Tables, scene: Scene, edge: Edge) -> None:
        """A stop counts against the edge itself unless a solid colour explains it."""
        ground = self._evidence.ground
        if ground.at_end(edge) or not self._meets_solid(tables, scene, edge[0]):
            ground.push(edge, False)
        if not ground.at_end(edge):
            self._note_terrain(scene, edge[0], stopped=True)

    def _note_terrain(self, scene: Scene, side: int, stopped: bool) -> None:
        ahead = colours_ahead(scene.terrain, scene.box, side) if scene.terrain else {}
        if scene.terrain and not stopped and (floor := floor_colour(scene.terrain, scene.box)):
            ahead[floor] = 0
        for colour, distance in ahead.items():
            solid = self._evidence.solids.setdefault(colour, SolidEvidence())
            solid.add(side // 2, distance, stopped)

    def _meets_solid(self, tables: Tables, scene: Scene, side: int) -> bool:
        solids = tables.book.solids
        ahead = colours_ahead(scene.terrain, scene.box, side) if solids and scene.terrain else {}
        return any(solid.colour in ahead for solid in solids)


def _unturned(old: Array, new: Array, rebounding: set[int]) -> Array:
    """`old`, but for what rebounds and has turned back since: a contact did that, not its law."""
    keep = np.ones(len(old), np.bool_)
    for i in np.flatnonzero(np.isin(old[:, tr.CLS], list(rebounding))) if rebounding else ():
        now = new[new[:, tr.SERIAL] == old[i, tr.SERIAL], tr.VX : tr.VY + 1]
        keep[i] = (now * old[i, tr.VX : tr.VY + 1] >= 0).all()
    return np.asarray(old[keep])


def _way(vx: float, vy: float) -> int:
    """The number of the side that a velocity mostly makes for."""
    return int(vx < 0) if abs(vx) > abs(vy) else 2 + int(vy < 0)


def _follows(step: tuple[float, float], meant: tuple[float, float]) -> bool:
    """Whether the player moved about as he was meant to, on either axis."""
    return any(abs(m) > 1 and abs(s - m) <= 0.6 * abs(m) for s, m in zip(step, meant))

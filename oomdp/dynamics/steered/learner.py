"""Turning each tick of one unbroken stretch of play into evidence."""

from collections import deque
from dataclasses import dataclass
from functools import partial

from oomdp.core.jit import X, Y
from oomdp.core.transition import Tick
from oomdp.dynamics.engine import CommonEvidence
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.motion_learner import MotionLearner
from oomdp.dynamics.scene import TrackChanges
from oomdp.dynamics.screen import SIDES, axis_of, main_side
from oomdp.dynamics.steered import obstacles
from oomdp.dynamics.steered.events import EventFinder, LastAnswer
from oomdp.dynamics.steered.evidence import SteeredEvidence
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.steered.jumps import WINDOW_TICKS, FeetSample
from oomdp.dynamics.steered.kinematics import KNOWN_AFTER_TICKS, StepSample, keep_sample
from oomdp.dynamics.steered.maze_routes import in_corridor
from oomdp.dynamics.steered.meters import SPAN_TICKS, MeterEvidence, MeterSpan
from oomdp.dynamics.steered.shots import DELAYS, KEPT_LAUNCHES, KEPT_PRESSES, NO_SHOT, Launch, Press
from oomdp.dynamics.steered.tables import Tables
from oomdp.dynamics.tracks import SHOT, Track, select

# An action is learned from this much later, when it is known whether the player was in control.
_WAIT_TICKS = 8
# The player was in control if it moved within this many ticks before, and as many after.
_CONTROL_TICKS = 3
# The player is at an end of its range within this distance.
_AT_END_PIXELS = 4


@dataclass
class _RecentTick:
    """A tick that waits to be learned from.

    Attributes:
        disturbed: Whether something had just run into the player.
        shot_side: The side that a shot which appeared in this tick flew to, or `NO_SHOT`.
        launch: That shot, once it has been seen to move.
    """

    before: SteeredScene
    now: SteeredScene
    disturbed: bool
    shot_side: int = NO_SHOT
    launch: Launch | None = None


class SteeredLearner:
    """Adds to `evidence` and `common` from the ticks that follow the scene `start`."""

    def __init__(
        self,
        evidence: SteeredEvidence,
        common: CommonEvidence,
        start: SteeredScene,
        max_delay: int,
        incidents: list[Incident],
    ) -> None:
        self._evidence, self._common, self._max_delay = evidence, common, max_delay
        self.events = EventFinder(evidence, common, max_delay, incidents)
        self.motions = MotionLearner(common.motions, start)
        self._recent: deque[_RecentTick] = deque(maxlen=_CONTROL_TICKS + 1 + _WAIT_TICKS)
        self._last_answer = LastAnswer(common.ticks, start)
        self._feet: list[FeetSample] = []
        self._meters_read = start
        self._shots_since_meters_read = 0
        self._ticks_still = 0
        if start.player and evidence.jumps.level is None:
            evidence.jumps.level = start.player.y + start.player.h

    def observe(
        self, tables: Tables, before: SteeredScene, now: SteeredScene, tick: Tick, game_over: bool
    ) -> None:
        """Learn from one tick."""
        changes = TrackChanges(before, now)
        self._common.ticks += 1
        self._watch_for_jumps(tables, now)
        if obstacles.moved_as_predicted(now):
            self._last_answer = LastAnswer(self._common.ticks, now)
        self.events.observe(tables, changes, tick, self._last_answer, game_over)
        self._recent.append(_RecentTick(before, now, self.events.player_is_disturbed))
        self._watch_shots(tables, changes)
        self._watch_motions(tables, changes)
        self._read_meters(now)
        if len(self._recent) == self._recent.maxlen:
            self._learn_action(tables, list(self._recent))

    def _watch_for_jumps(self, tables: Tables, now: SteeredScene) -> None:
        if now.step is None:
            self._feet = []
            return
        no_direction = tables.domain.pressed(now.action) <= {"fire"}
        sample = FeetSample(now.middle[Y] + now.box.size[Y] / 2, now.action, no_direction)
        self._feet = [*self._feet[-WINDOW_TICKS:], sample]
        self._evidence.jumps.add(self._feet)

    def _watch_motions(self, tables: Tables, changes: TrackChanges[SteeredScene]) -> None:
        test = None
        if tables.book.solids or tables.book.body.maze:
            test = partial(in_corridor, tables.walls_in(changes.now.terrain))
        self.motions.add_steps(tables.domain, changes, self.events.touched_by_player(), test)
        self.motions.score_forecasts(tables.domain, changes.now, tables.motions, tables.rebounding)

    def _watch_shots(self, tables: Tables, changes: TrackChanges[SteeredScene]) -> None:
        tracks = changes.now.tracks
        for shot in select(tracks, (tracks["origin"] == SHOT) & (tracks["age"] == 0)):
            self._recent[-1].shot_side = main_side(*shot.velocity)
            self._shots_since_meters_read += 1
        for track in changes.moving:
            if track.origin == SHOT and track.age < min(_WAIT_TICKS - DELAYS, len(self._recent)):
                self._measure_launch(tables.domain.classes[track.cls], track)

    def _measure_launch(self, cls: str, shot: Track) -> None:
        """Note a shot in the tick in which it appeared, with its mean velocity so far."""
        first = self._recent[-1 - shot.age]
        x, y = (first.now.middle[axis] + shot.birth_offset[axis] for axis in (X, Y))
        vx, vy = (shot.middle[X] - x) / shot.age, (shot.middle[Y] - y) / shot.age
        if first.shot_side == NO_SHOT:
            self._shots_since_meters_read += 1
        first.shot_side = main_side(vx, vy)
        step_aside = (first.now.step or (0, 0))[1 - axis_of(first.shot_side)]
        dx, dy = x - first.before.middle[X], y - first.before.middle[Y]
        first.launch = Launch(cls, dx, dy, vx, vy, *shot.size, blurred=abs(step_aside) > 1)

    def _read_meters(self, now: SteeredScene) -> None:
        if now.tick - self._meters_read.tick < SPAN_TICKS:
            return
        for name, level in now.meters.items():
            meter = self._evidence.meters.setdefault(name, MeterEvidence())
            was = self._meters_read.meters.get(name, 0)
            # When it is empty, or the game has paused, a meter does not show its law.
            if level and was and (level != was or not now.ticks_since_motion):
                meter.add(MeterSpan(self._shots_since_meters_read, level - was, self._ends(now)))
        self._meters_read, self._shots_since_meters_read = now, 0

    def _ends(self, now: SteeredScene) -> int:
        """A bit for each end of its range that the player is at."""
        return sum(
            1 << side
            for side in range(len(SIDES))
            if self._evidence.walls.is_at_limit(side, now.middle[axis_of(side)], _AT_END_PIXELS)
        )

    def _learn_action(self, tables: Tables, window: list[_RecentTick]) -> None:
        """Learn what the action did in the tick that has `_CONTROL_TICKS` before it in `window`."""
        evidence, tick = self._evidence, window[_CONTROL_TICKS]
        before, now = tick.before, tick.now
        if tick.launch:
            earlier = evidence.launches.get(tick.shot_side, [])
            evidence.launches[tick.shot_side] = [*earlier[-KEPT_LAUNCHES:], tick.launch]
        # In a pause, or a death, every action seems to do nothing.
        moved = [each.now.moved for each in window[: 2 * _CONTROL_TICKS + 1]]
        in_control = any(moved[: _CONTROL_TICKS + 1]) and any(moved[_CONTROL_TICKS:])
        self._ticks_still = 0 if any(moved) else self._ticks_still + 1
        samples = evidence.samples.setdefault(now.action, [])
        if now.step is None or before.step is None:
            return
        self._learn_press(window, in_control)
        # After longer than any death takes, the player may be one that cannot move at all.
        immobile = self._ticks_still > 2 * self._max_delay and len(samples) < KNOWN_AFTER_TICKS
        if (in_control and not tick.disturbed) or immobile:
            free = obstacles.free_axes(evidence, tables, before, now)
            keep_sample(
                samples, now.action, StepSample(before.action, *before.step, *now.step, free)
            )
        if any(moved[_CONTROL_TICKS - 1 : _CONTROL_TICKS + 2]):
            obstacles.learn_obstacles(evidence, tables, before, now)

    def _learn_press(self, window: list[_RecentTick], in_control: bool) -> None:
        """Note whether a shot followed the action, unless one was in flight already."""
        tick = window[_CONTROL_TICKS]
        sides = tuple(each.shot_side for each in window[_CONTROL_TICKS : _CONTROL_TICKS + DELAYS])
        in_flight = (tick.before.tracks["origin"] == SHOT).any()
        if not in_flight and (in_control or max(sides) != NO_SHOT):
            earlier = tuple(each.now.action for each in window[_CONTROL_TICKS - 2 : _CONTROL_TICKS])
            presses = self._evidence.presses.setdefault(tick.now.action, [])
            del presses[:-KEPT_PRESSES]
            presses.append(Press(int(tick.before.body["facing"]), earlier, sides))

"""From a class's learned motions and the last few looks, the course that it is on now."""

from collections.abc import Callable
from typing import NamedTuple

from oomdp.contact.cycles import Cycle, Layout, distance
from oomdp.contact.history import LONGEST, History, Velocity, velocity
from oomdp.contact.motion import Motion, is_near, is_still
from oomdp.core.state import Obj

_PHASE_LOOKS, _VELOCITY_LOOKS, _FIT_LOOKS = 48, 8, 6
# Pixels by which an inexact course may be out on average before it is worked out again.
_ROUGH = 1.4
# Ticks to plan ahead among several phases: enough not to walk into a trap, and still cheap.
_UNSETTLED = 12


class Course(NamedTuple):
    """`at(tick)` gives the layouts that the class may have then, the likeliest first.

    A course that further looks must settle is good for `horizon` ticks at most. A `strange` one
    fits no motion learned.
    """

    at: Callable[[int], tuple[Layout, ...]]
    tolerance: float = 0
    moves: bool = True
    horizon: int | None = None
    strange: bool = False

    def fits(self, tick: int, looks: list[Layout]) -> bool:
        """Whether the latest of `looks`, which end at `tick`, are as expected."""
        recent = looks[-_FIT_LOOKS if self.tolerance else -1 :][::-1]
        errors = [distance(look, self.at(tick - age)[0]) for age, look in enumerate(recent)]
        return not self.horizon and sum(errors) <= self.tolerance * len(errors)


def standing(layout: Layout) -> Course:
    return Course(lambda tick: (layout,), moves=False)


def find_course(
    cls: str, motion: Motion, history: History, phases: dict[str, int], wrap: int
) -> Course:
    """The course of one class. A phase that the looks settle is kept in `phases`."""
    looks = history.of(cls)
    if motion.cycle:
        return _cycling(cls, motion, motion.cycle, history, phases)
    if is_still(looks) and not (looks[-1] and motion.chase):
        course = standing(looks[-1])
        if len(looks) > 1 or not motion.velocities:
            return course
        return course._replace(horizon=1)
    speeds = [_speed(o, motion, history) for o in looks[-1]]
    usual = next((v for v in speeds if v is not None), (0.0, 0.0))
    moving = [(o, usual if v is None else v) for o, v in zip(looks[-1], speeds)]
    now = history.tick

    def ahead(tick: int) -> Layout:
        return tuple(_moved(o, v, tick - now, wrap) for o, v in moving)

    if motion.worth_watching and len(looks) < LONGEST:
        forms = tuple({tuple(o[4:] for o in look): look for look in looks}.values())
        return Course(lambda tick: (ahead(tick), *forms), horizon=1, strange=True)
    whole = all(c == int(c) for _, v in moving for c in v)
    return Course(lambda tick: (ahead(tick),), tolerance=0 if whole else _ROUGH)


def _speed(o: Obj, motion: Motion, history: History) -> Velocity | None:
    player = history.players[-1]
    if motion.chase and player:
        gap = player.x + player.w / 2 - o.x - o.w / 2
        return (motion.chase * ((gap > 0) - (gap < 0)), 0.0)
    track = history.track(o, _VELOCITY_LOOKS)
    if len(track) < 2:
        return None
    seen = velocity(track)
    slack = 1 / (len(track) - 1)
    return next((v for v in motion.velocities if is_near(v, seen, slack)), seen)


def _moved(o: Obj, v: Velocity, ticks: int, wrap: int) -> Obj:
    x = o.x + round(v[0] * ticks)
    return Obj(o.cls, o.id, x % wrap if wrap else x, o.y + round(v[1] * ticks), *o[4:])


def _cycling(
    cls: str, motion: Motion, cycle: Cycle, history: History, kept: dict[str, int]
) -> Course:
    looks = history.of(cls)[-_PHASE_LOOKS:]
    now, still = looks[-1], is_still(looks)
    may_stay = still and (motion.may_rest or not now)
    phases, used = cycle.phases(looks, history.tick)
    # A kept phase that a motionless screen contradicts is not wrong: this screen has no cycle.
    contradicted = used < len(looks) or (cls in kept and kept[cls] not in phases)
    if not phases or (may_stay and contradicted):
        return standing(now)
    if cycle.spread(phases) <= (2 if cycle.tolerance else 1) and not may_stay:
        kept[cls] = phases[0]
    elif kept.get(cls) not in phases:
        return Course(_any_of(cycle, phases, [now] * may_stay), horizon=_UNSETTLED)
    at = _any_of(cycle, [kept[cls]], [now] * may_stay)
    rough = _ROUGH if cycle.tolerance else 0
    return Course(at, rough, horizon=_UNSETTLED if may_stay and now else None)


def _any_of(
    cycle: Cycle, phases: list[int], others: list[Layout]
) -> Callable[[int], tuple[Layout, ...]]:
    # A form changes at some moment within a tick, so its neighbours may apply too.
    shifts = (0,) if cycle.tolerance else (0, -1, 1)

    def at(tick: int) -> tuple[Layout, ...]:
        layouts = [cycle.at(phase, tick + shift) for shift in shifts for phase in phases]
        return tuple(dict.fromkeys(layouts + others))

    return at

"""What the contact model estimates afresh in each episode."""

from collections import Counter
from math import inf
from typing import NamedTuple

from oomdp.contact.courses import Course, find_course, standing
from oomdp.contact.cycles import Layout
from oomdp.contact.history import History
from oomdp.contact.motion import Motion
from oomdp.contact.touch import Thing, nest, things
from oomdp.core.domain import Domain
from oomdp.core.state import Obj, State
from oomdp.core.transition import NOWHERE, Tick, Vector

ADRIFT = ""
"""What holds a player who is off the ground for no known reason."""

# After this many ticks with no new screen, the way on is taken to be shut.
_PATIENCE = 500


class Memory:
    """One episode so far: the recent looks, the phases of cycles, and the player's travels.

    `way` is the direction first taken, turned round at each dead end.
    `doubts` counts the unknown actions tried on this screen, by place and action. `refusals`
    counts the moves in a row that have left the player where he was.
    """

    def __init__(self, domain: Domain, state: State) -> None:
        self.history = History(domain)
        self.history.add(Tick(state, 0.0))
        self.phases: dict[str, int] = {}
        self.way: Vector | None = None
        self.dead_end: int | None = None
        self.doubts: Counter[tuple[int, int, int]] = Counter()
        self.refusals = 0
        self._entered, self._screen, self._visited = 0, NOWHERE, {NOWHERE}

    def add(self, tick: Tick) -> None:
        self.history.add(tick)
        if tick.died:
            self.phases.clear()
        if tick.crossed != NOWHERE:
            self.way = self.way or tick.crossed
            self._screen = self._screen[0] + tick.crossed[0], self._screen[1] + tick.crossed[1]
            if self._screen not in self._visited:
                self._visited.add(self._screen)
                self._entered = self.history.tick
                self.doubts.clear()

    @property
    def waited(self) -> int:
        """Ticks since the last new screen, or since turning back."""
        return self.history.tick - self._entered

    def stand_on(self, level: int, home: int | None) -> None:
        """Keep `dead_end`: the level, if any, along which the player should be going back.

        On the `home` level there is no better one to look for, so he goes back one screen only.
        """
        if self.waited > _PATIENCE:
            self.dead_end = level if self.dead_end is None else None
            self.way = self.way and (-self.way[0], -self.way[1])
            self._entered, self._visited = self.history.tick, {self._screen}
        elif self.dead_end is not None and (
            self.dead_end != level or (level == home and len(self._visited) > 1)
        ):
            self.dead_end, self._visited = None, {self._screen}


class Forecast:
    """Where the objects of this screen will be. It stands for as long as the looks agree.

    `haunts` has every form that they may take, wherever a cycle may put it.
    """

    def __init__(
        self, domain: Domain, motions: dict[str, Motion], memory: Memory, player: Obj
    ) -> None:
        self.memory, self.level, self.dead_end = memory, player.y, memory.dead_end
        history = memory.history
        self._courses: dict[str, Course] = {}
        self._ignored: set[str] = set()
        self.haunts: set[Thing] = set()
        for cls in sorted(history.looks.keys() | motions.keys()):
            motion = motions.get(cls, Motion())
            seen = next((look for look in reversed(history.of(cls)) if look), ())
            layouts = (seen,) if seen or not motion.cycle else motion.cycle.layouts
            if not seen and (not motion.cycle or _is_taken(layouts, history, motions)):
                self._courses[cls] = standing(())
                continue
            course = find_course(cls, motion, history, memory.phases, domain.wrap)
            if (course.moves or course.horizon) and not _in_reach(layouts, player):
                self._ignored.add(cls)
            else:
                self._courses[cls] = course
                forms = motion.cycle.layouts if motion.cycle and course.moves else layouts
                self.haunts.update(things({o for layout in set(forms) for o in layout}, ()))
        courses = self._courses.values()
        self.until = min((history.tick + c.horizon for c in courses if c.horizon), default=inf)
        self.strange = any(course.strange for course in courses)
        self.moves = any(course.moves or course.horizon for course in courses)
        self._moving = [course for course in courses if course.moves]
        self.fixed = things((o for c in courses if not c.moves for o in c.at(0)[0]), ())
        self._things: dict[int, tuple[Thing, ...]] = {}

    def fits(self, player: Obj) -> bool:
        history = self.memory.history
        return (
            abs(player.y - self.level) < player.h
            and self.dead_end == self.memory.dead_end
            and history.looks.keys() <= self._courses.keys() | self._ignored
            and all(c.fits(history.tick, history.of(cls)) for cls, c in self._courses.items())
        )

    def at(self, tick: int) -> tuple[Thing, ...]:
        if tick not in self._things:
            found = list(self.fixed)
            for course in self._moving:
                layouts, before = course.at(tick), course.at(tick - 1)[0]
                for layout in layouts:
                    found += things(layout, before, sure=len(layouts) == 1)
            self._things[tick] = nest(found)
        return self._things[tick]


class Belief(NamedTuple):
    """A moment of a forecast. `holder` is the kind that the player is holding on to, if any.

    `taken` has the places of things that he will have collected by then.
    """

    forecast: Forecast
    tick: int
    holder: str | None = None
    taken: tuple[Vector, ...] = ()


def _in_reach(layouts: tuple[Layout, ...], player: Obj) -> bool:
    """What moves on another level cannot matter yet, and its surprises should not void a plan."""
    top, bottom = player.y - player.h, player.y + 2 * player.h
    return any(o.y < bottom and o.y + o.h > top for layout in layouts for o in layout)


def _is_taken(layouts: tuple[Layout, ...], history: History, motions: dict[str, Motion]) -> bool:
    """Whether something that stays put is where an absent class would appear."""
    places = {o[2:6] for layout in layouts for o in layout}
    return any(
        x - o.w < o.x < x + w and y - o.h < o.y < y + h
        for cls, looks in history.looks.items()
        if not motions.get(cls, Motion()).velocities
        for o in looks[-1]
        for x, y, w, h in places
    )

"""Turning each tick of a player under gravity into facts."""

from oomdp.core.transition import Tick
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.cycles import WATCH_TICKS, find_cycle, looks_of
from oomdp.dynamics.platformer.deaths import learn_death
from oomdp.dynamics.platformer.facts import (
    Measure,
    Watch,
)
from oomdp.dynamics.platformer.floors import MAX_LAYOUTS, NEW_LAYOUT_CELLS, look_of
from oomdp.dynamics.platformer.journal import Journal
from oomdp.dynamics.platformer.knowledge import VAIN_WATCHES, Knowledge
from oomdp.dynamics.platformer.laws import Laws
from oomdp.dynamics.platformer.moments import Moment
from oomdp.dynamics.platformer.outlook import unexplained
from oomdp.dynamics.platformer.stance import Stance
from oomdp.dynamics.platformer.ticks import learn_tick
from oomdp.dynamics.platformer.travels import Travels
from oomdp.dynamics.platformer.trials import learn_trial

# A death has cut a watch short if he had waited so long.
_WATCH_EVERY_TICKS, _WAITING_TICKS = 16, 32


class Learner:
    """Follows one episode."""

    def __init__(self, knowledge: Knowledge, laws: Laws) -> None:
        self.journal, self._travels = Journal(knowledge, laws), Travels(knowledge.map)
        self._trial: list[Moment] | None = None

    def learn(
        self, laws: Laws, before: Scene, now: Scene, tick: Tick, first: bool, last: bool
    ) -> None:
        """`first` and `last` say whether the tick begins and ends its action."""
        was, stance, journal = before.stance, now.stance, self.journal
        journal.laws = laws
        if was is None or stance is None:
            return
        layout, apart, _ = laws.layout_of(now.terrain)
        looks = journal.knowledge.looks
        new = apart >= NEW_LAYOUT_CELLS and (stance.answered or not looks)
        if new and len(laws.book.layouts) == len(looks) < MAX_LAYOUTS:
            looks.append(look_of(now.terrain))
            layout, journal.revised = len(looks) - 1, True
        self._travels.see(before, now, tick, layout)
        if any(tick.crossed):
            side = 2 * bool(tick.crossed[1]) + (sum(tick.crossed) < 0)
            journal.revised |= not was.world.exits[side]
            journal.add(None, Measure("exit", 0, side))
            if side == was.whereabouts.port[0]:
                self._cut_watches(was, laws.layout_of(before.terrain)[0])
            journal.moments.clear()
            self._trial = None
            return
        if first and wd.in_control(was.body):
            self._trial = None if was.helpless or layout < 0 else []
        pressed, repeated = laws.domain.pressed(now.action), before.action == now.action
        m = Moment(
            now.tick,
            was,
            stance,
            now.action,
            pressed,
            repeated,
            tick.reward,
            now.terrain,
            layout,
            self._trial,
        )
        m.first_action = self._trial is not None and (
            not self._trial or (not first and self._trial[-1].first_action)
        )
        journal.moments.append(m)
        if self._trial is not None:
            self._trial.append(m)
        if tick.died:
            waited = sum(
                m.action == laws.idle and wd.in_control(m.now.body) for m in journal.moments
            )
            if waited > _WAITING_TICKS:
                self._cut_watches(was, layout)
            else:
                self._doubt_watches(m)
            learn_death(journal)
            journal.moments.clear()
            self._trial, journal.revised = None, True
        elif not stance.helpless and layout >= 0:
            learn_tick(journal, m)
            if last and self._trial and wd.in_control(stance.body):
                learn_trial(journal, self._trial)
                self._trial = None
            if now.tick % _WATCH_EVERY_TICKS == 0:
                self._watch(m)

    def _cut_watches(self, was: Stance, layout: int) -> None:
        """What he was watching has killed him, or driven him off the screen."""
        journal = self.journal
        for cls in unexplained(journal.laws, was, layout) if layout >= 0 else ():
            journal.add(None, Watch(cls, layout))
            journal.revised = True

    def _doubt_watches(self, m: Moment) -> None:
        """What he has died among may have a cycle after all, and is worth another watch."""
        journal, laws = self.journal, self.journal.laws
        for cls in laws.deadly.intersection(laws.steady(m.layout), dict(m.now.kinds)):
            watch = Watch(cls, m.layout)
            journal.knowledge.add(watch, laws.domain, -journal.knowledge.facts.of("watch")[watch])

    def _watch(self, m: Moment) -> None:
        """Look for a cycle in each class whose changes no law accounts for."""
        journal = self.journal
        for cls in unexplained(journal.laws, m.now, m.layout, m.tick % WATCH_TICKS == 0):
            found = find_cycle(cls, m.layout, looks_of(m.now.looks, cls))
            if found or (
                len(m.now.looks) == WATCH_TICKS and cls not in journal.laws.steady(m.layout)
            ):
                journal.knowledge.add(
                    found or Watch(cls, m.layout), journal.laws.domain, 1 if found else VAIN_WATCHES
                )
                journal.revised = True

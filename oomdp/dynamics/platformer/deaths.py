"""The cause of a death, which may show long after it."""

from itertools import pairwise

import numpy as np

from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.facts import (
    Measure,
)
from oomdp.dynamics.platformer.journal import LEVEL_PIXELS, Journal
from oomdp.dynamics.platformer.moments import Contact, Moment, culprit
from oomdp.dynamics.platformer.supports import blame_sinking, gave_way, holders_of
from oomdp.dynamics.platformer.trials import attempt_of, count_flight, count_missed_catches, path_of
from oomdp.dynamics.platformer.world import FROM, MODE, NEAR_PIXELS, SUPPORTED, X, Y


def learn_death(journal: Journal) -> None:
    """Blame the ticks from the last in which he answered the stick to the first that he did not."""
    moments = list(journal.moments)
    last = max((i for i, m in enumerate(moments[:-1]) if m.now.answered), default=0)
    odd = (
        i
        for i, m in enumerate(moments)
        if i > last
        and (m.now.surprised or m.now.slipped or not m.now.seen or m.now.body[MODE] == wd.HELPLESS)
    )
    stop = next(odd, len(moments) - 1)
    window, trial, after = moments[last : stop + 1], moments[stop].trial, moments[last:]
    journal.take_back(after)
    if moments[last].now.helpless or moments[last].layout < 0:
        return
    suspects = [(m, contact) for m in window for contact in _suspects(m)]
    contacts = [contact for _, contact in suspects]
    # A climber who meets a monster leaves his course too, but not by a flight.
    climbing = bool(trial and trial[0].was.body[MODE] == wd.CLIMBING)
    roaming = (c.touch for m, c in suspects if m.now.world.moving[c.row])
    struck = climbing and culprit(journal.knowledge.facts, roaming, "kills")
    if trial and trial[0].was.seen and not struck and _learn_fatal_flight(journal, trial):
        climb = moments[last].trial
        if (
            climb
            and climb is not trial
            and trial[0].was.body[MODE] == wd.CLIMBING
            and not any(dx for dx, _ in path_of(trial[:3]))
        ):
            journal.add(None, attempt_of(journal, climb, "dies"))  # He had climbed off its end.
        return
    if trial:
        journal.add(None, attempt_of(journal, trial, "dies"))
    sunk = gave_way(after[: stop - last + 8])
    if sunk and blame_sinking(journal, sunk, "sinks", 0, None):
        _excuse_place(journal, trial)
        return
    if falling := next((m for m in window if m.now.meant[MODE] == wd.FALLING), None):
        if not sunk:
            _count_missed_supports(journal, falling)
        if (drop := _foreseen_drop(journal, falling)) > journal.laws.gravity.safe + NEAR_PIXELS:
            journal.add(None, Measure("drop", 1, drop))
            _excuse_place(journal, trial)
            return
    if count_missed_catches(journal, trial or window) or journal.blame(None, contacts, "kills"):
        _excuse_place(journal, trial)
        return
    # A touch that has often been harmless may still be at the edge of what kills.
    edges = [contact for contact in contacts if contact.touch.cls in journal.laws.deadly]
    if journal.blame(None, edges, "kills", excuse=False):
        _excuse_place(journal, trial)
    elif sunk and sunk.now.seen and moments[-1].was.seen:
        journal.add(None, Measure("drop", 1, moments[-1].was.seen[1] - sunk.was.body.item(Y)))


def _suspects(m: Moment) -> list[Contact]:
    """What he touched in this moment, other than what he can take hold of."""
    at, world = m.now.meant if any(m.step) else m.was.body, m.now.world
    holding = world.cells[world.kinds, d.IN_AIR, d.MIDDLE, d.MIDDLE, d.HOLDS]
    contacts = m.contacts(at, at[MODE] == SUPPORTED) if m.now.meant[MODE] != wd.HELPLESS else []
    return [contact for contact in contacts if not holding[contact.row]]


def _excuse_place(journal: Journal, trial: list[Moment] | None) -> None:
    """The death has another cause than its place, so the choice counts as a plain try."""
    if trial:
        journal.knowledge.add(attempt_of(journal, trial, "dies"), journal.laws.domain, -1)
        journal.add(None, attempt_of(journal, trial, "falls"))


def _count_missed_supports(journal: Journal, m: Moment) -> None:
    """A flight has ended on nothing, so whatever was under his feet has failed to hold him."""
    for holder in holders_of(
        journal, m, m.contacts(m.now.meant, True), m.now.meant[X], m.now.meant[Y]
    ):
        journal.add(None, holder.footing)


def _foreseen_drop(journal: Journal, m: Moment) -> float:
    """How far the laws say that he would have fallen."""
    body, idle = m.now.meant.copy(), journal.laws.idle
    while body[MODE] == wd.FALLING:
        physics.step(m.now.world, body, idle, False, 1)
    return wd.BOTTOMLESS if body[MODE] == wd.HELPLESS else round(body.item(Y) - body.item(FROM))


def _learn_fatal_flight(journal: Journal, trial: list[Moment]) -> bool:
    """Learn the first part of a fatal flight that no law foresaw. True if it was one."""
    gone = (i for i, m in enumerate(trial) if not m.now.seen or max(map(abs, m.step)) > 16)
    seen = next(gone, len(trial))
    whole, trial = not trial[min(seen, len(trial) - 1)].first_action, trial[:seen] or trial[:1]
    start, path = trial[0], path_of(trial)
    if not start.now.seen or max(map(abs, start.step)) > 16:
        return False
    foreseen = start.now.meant[MODE] == wd.FLYING and start.now.meant[wd.SLIP] >= 0
    (x, y), attached = start.was.seen or (0, 0), start.was.body[MODE] != SUPPORTED
    rose = min(dy for _, dy in path[:4]) <= -LEVEL_PIXELS
    left = max(abs(dy) for _, dy in path[:4]) >= LEVEL_PIXELS
    left &= start.was.body[MODE] == wd.CARRIED or not start.now.answered
    if foreseen or not (
        (rose and not attached) or (attached and (left or start.now.meant[MODE] == wd.FLYING))
    ):
        return False
    rows = (
        (i, row)
        for i, ((_, before), (dx, dy)) in enumerate(pairwise([(0, 0), *path]))
        for row in range(before + 1, dy + 1)
        if wd.floor_at(start.now.world, x + dx, y + row) or not (attached or row)
    )
    end, row = next(rows, (len(path) - 1, path[-1][1]))
    path = (*path[:end], (path[end][0], row))
    count_flight(journal, trial[: end + 1], path, sum(m.first_action for m in trial), fatal=True)
    if whole:
        journal.add(None, Measure("ticks", start.action, sum(m.first_action for m in trial)))
    if trial[end].now.seen and not trial[end].contacts(np.array(trial[end].now.seen), True):
        journal.add(None, Measure("drop", 1, path_of(trial)[-1][1]))
    return True

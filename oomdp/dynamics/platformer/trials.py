"""The facts of a trial: all from one choice that he was free to make until the next."""

from itertools import pairwise

import numpy as np

from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.facts import (
    Attempt,
    FreeMove,
    Measure,
    Steps,
)
from oomdp.dynamics.platformer.journal import LEVEL_PIXELS, Journal
from oomdp.dynamics.platformer.moments import Moment, culprit
from oomdp.dynamics.platformer.stance import is_caught
from oomdp.dynamics.platformer.supports import blame_sinking, gave_way
from oomdp.dynamics.platformer.world import MODE, SUPPORTED, WANT, X, Y
from oomdp.dynamics.rulebook import MAX_STEPS

_CLIMB_PIXELS = 12


def attempt_of(journal: Journal, trial: list[Moment], kind: str, steps: Steps = ()) -> Attempt:
    start = trial[0]
    of, x, y = wd.place(start.was.world, start.was.body, 1)
    cls, layout = (journal.laws.domain.classes[of], None) if of >= 0 else (None, start.layout)
    return Attempt(
        int(start.was.body[MODE]), cls, layout, start.action, round(x), round(y), kind, steps
    )


def learn_trial(journal: Journal, trial: list[Moment]) -> None:
    """Learn what a choice has led to, now that he is free to make another."""
    start, end = trial[0], trial[-1]
    if not (start.was.seen and end.now.seen):
        return
    mode, ends, path = start.was.body[MODE], end.now.body[MODE], path_of(trial)
    own = sum(m.first_action for m in trial)
    journal.add(None, Measure("ticks", start.action, own))
    journal.revised |= journal.laws.domain.actions[start.action] not in journal.laws.book.body.ticks
    heights = [dy for _, dy in path]
    level = max(map(abs, heights)) < LEVEL_PIXELS
    monotone = all((b - a) * heights[-1] >= -abs(heights[-1]) for a, b in pairwise([0, *heights]))
    vertical = start.pressed & {"up", "down"} and abs(path[0][0]) <= start.now.world.width
    stays = mode == ends == wd.CARRIED or (
        mode == wd.CLIMBING and ends == mode and abs(path[-1][0]) <= 1
    )
    climbs = (
        vertical
        and monotone
        and (ends == wd.CLIMBING if mode == SUPPORTED else mode == wd.CLIMBING)
    )
    climbs = climbs and (ends == wd.CLIMBING or abs(heights[-1]) <= _CLIMB_PIXELS * own)
    if stays or (climbs and not (level and mode == SUPPORTED)):
        attempt = attempt_of(journal, trial, "climbs")
        of, x, y = wd.place(end.now.world, end.now.body, 1)
        if mode == SUPPORTED and of >= 0:  # It goes by what he has taken hold of.
            journal.add(end, attempt._replace(kind="falls"))
            x, y = round(x - path[-1][0]), round(y - heights[-1])
            attempt = attempt._replace(of=journal.laws.domain.classes[of], layout=None, x=x, y=y)
        rest = [(0, 0)] * (min(own, _least_ticks(journal, start.action, own)) - 1)
        rows = _unlagged(journal, start) if len(trial) == 1 and climbs and stays else heights[-1]
        journal.add(end, attempt._replace(steps=((attempt.x + path[-1][0], rows), *rest)))
    elif any(m.reward < 0 for m in trial) and (level or min(heights) <= -LEVEL_PIXELS):
        return
    elif level and vertical and abs(sum(m.step[1] for m in trial)) >= wd.NEAR_PIXELS:
        return  # He may be on a ladder that goes on through this floor.
    elif level and mode == SUPPORTED:
        _count_walk(journal, trial, path, own)
    elif level and ends == SUPPORTED:  # He was on a floor all along.
        return
    elif mode != SUPPORTED or min(heights) <= -LEVEL_PIXELS:
        count_flight(journal, trial, path, own)
    else:
        journal.add(end, attempt_of(journal, trial, "falls"))
    if ends == SUPPORTED and not (stays or climbs or level):
        _count_landing(journal, trial)
        count_missed_catches(journal, trial)
    elif not (stays or climbs or level):
        _count_catch(journal, trial)


def _unlagged(journal: Journal, m: Moment) -> int:
    """The rows of a climber's step, had the action before it had no share in it."""
    lag, rows = journal.laws.gravity.lag, m.step[1]
    if m.repeated or not rows or lag == 1 or len(journal.moments) < 2:
        return round(rows)
    return round((rows - lag * journal.moments[-2].step[1]) / (1 - lag))


def _count_walk(journal: Journal, trial: list[Moment], path: Steps, own: int) -> None:
    start, end = trial[0], trial[-1]
    journal.add(end, attempt_of(journal, trial, "walks"))
    drift = sum(wd.drift(m.now.world, 0, 1, m.was.body[X], m.was.body[Y]) for m in trial)
    dx, last, law = path[-1][0] - drift, start.was.body[wd.LAST], start.now.meant[wd.LAST]
    journal.add(
        end,
        FreeMove(start.action, ((round(dx), 0), *[(0, 0)] * (own - 1)), 0, not start.repeated),
    )
    if (
        len(trial) == 1
        and abs(last - law) > 1
        and start.now.meant[MODE] == SUPPORTED
        and (dx or not law)
    ):
        journal.add(end, Measure("lag", 0, round(4 * (dx - law) / (last - law)) / 4))
    _count_slip(journal, trial)


def count_flight(
    journal: Journal, trial: list[Moment], path: Steps, own: int, fatal: bool = False
) -> None:
    start, end = trial[0], None if fatal else trial[-1]
    lands = 1 + max((i for i, (_, dy) in enumerate(path) if abs(dy - path[-1][1]) > 1), default=-1)
    lands = min(lands + 1, len(path), MAX_STEPS)
    lag = round(journal.laws.gravity.lag * start.was.body[wd.LAST])
    steps = tuple((b[0] - a[0], b[1] - a[1]) for a, b in pairwise([(lag, 0), *path]))
    steered = any(m.pressed & {"left", "right"} and not m.first_action for m in trial)
    if start.was.body[MODE] != SUPPORTED:
        journal.add(end, attempt_of(journal, trial, "flies", steps[:lands]))
        if not fatal:
            _count_slip(journal, trial)
        return
    journal.add(end, attempt_of(journal, trial, "flies"))
    drifted = any(
        wd.drift(start.now.world, 0, 1, *at.body[:2]) for at in (start.was, trial[-1].now)
    )
    whole = fatal or trial[-1].now.body[MODE] == SUPPORTED
    if whole and not steered:
        ground = [
            (dx, 0) for dx, _ in steps[lands : min(own, _least_ticks(journal, start.action, own))]
        ]
        journal.add(
            end,
            FreeMove(start.action, (*steps[:lands], *ground)[:MAX_STEPS], lands, fatal or drifted),
        )
    if not fatal:
        _count_slip(journal, trial)


def _least_ticks(journal: Journal, action: int, own: int) -> int:
    return journal.laws.book.body.ticks.get(journal.laws.domain.actions[action], own)


def _count_slip(journal: Journal, trial: list[Moment]) -> None:
    """How far off he has ended, if nothing else has happened."""
    start, errors = trial[0], [m.now.seen[0] - m.now.meant[X] for m in trial if m.now.seen]
    plain = not any(
        m.now.surprised or m.now.meant[wd.BEYOND] or m.now.meant[wd.DOUBT] for m in trial
    )
    held = start.was.body[MODE] != SUPPORTED
    blocked = not held and any(m.now.slipped and m.contacts(m.now.meant, True) for m in trial)
    flies, last, want = (
        start.now.meant[MODE] == wd.FLYING,
        start.was.body[wd.LAST],
        start.now.meant[WANT],
    )
    case, way = 3 * (last != 0) + (2 if flies else want != 0), 1 if (last or want) >= 0 else -1
    case = wd.LETTING_GO if held else case
    if plain and case and not blocked and abs(error := round(sum(errors))) <= 2:
        journal.add(trial[-1], Measure("slip", int(case), error * way))


def _count_landing(journal: Journal, trial: list[Moment]) -> None:
    """He has come down alive. Blame any floor that gave way on the way."""
    top = [m.was.body[Y] for m in trial if m.was.body[MODE] <= wd.CARRIED][-1]
    falling = [m for m in trial if m.now.body[MODE] >= wd.FALLING and m.step[1] > 0]
    journal.add(trial[-1], Measure("drop", 0, max(round(trial[-1].now.body[Y] - top), 0)))
    if m := gave_way(trial):
        blame_sinking(journal, m, "drops", sum(each.reward for each in trial), trial[-1])
    if len(falling) > 2 and (m or trial[0].now.meant[MODE] != wd.HELPLESS):
        journal.add(trial[-1], Measure("falls", 0, float(np.median([m.step[1] for m in falling]))))


def count_missed_catches(journal: Journal, moments: list[Moment]) -> bool:
    """He has come down, so the touches that seemed to catch him did nothing. True if any did."""
    missed = [m for m in moments if is_caught(m.was.body, m.now.meant)]
    for m in missed:
        for contact in m.contacts(m.now.body, False):
            journal.add(None, contact.touch)
    return bool(missed)


def _count_catch(journal: Journal, trial: list[Moment]) -> None:
    """A ride can look like the jump for a while, so the deepest touch of the jump is blamed."""
    end = trial[-1].now
    flight = [m for m in trial if m.was.body[MODE] == wd.FLYING or m.now.meant[MODE] == wd.FLYING]
    if end.body[wd.HOLDER] >= 0:
        cls = journal.laws.domain.classes[int(end.body[wd.HOLDER])]
        caught = [m for m in flight if m.now.meant[MODE] <= wd.CARRIED]
        places = (
            [(m, m.flown) for m in flight[: flight.index(caught[0]) + 1]]
            if caught
            else [(m, m.now.meant) for m in flight]
        )
        places += [(m, m.now.body) for m in trial if m not in flight and any(m.step)]
        contacts = [c for m, at in places for c in m.contacts(at, False) if c.touch.cls == cls]
        journal.take_back(trial, cls)
        effect = "carries" if end.body[MODE] == wd.CARRIED else "catches"
        found = culprit(journal.knowledge.facts, [c.touch for c in contacts], effect, excuse=False)
        journal.add(trial[-1], found)


def path_of(trial: list[Moment]) -> Steps:
    """Where he was at each tick, from his start. While he is unseen, he is where he last was."""
    (x0, y0), path = trial[0].was.seen or (0, 0), [(0, 0)]
    if trial[0].was.body[MODE] == SUPPORTED:
        y0 = trial[0].was.body[Y]
    for m in trial:
        path.append(
            (round(m.now.seen[0] - x0), round(m.now.seen[1] - y0)) if m.now.seen else path[-1]
        )
    return tuple(path[1:])

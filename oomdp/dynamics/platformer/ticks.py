"""The facts of one tick that he has lived through."""

import numpy as np

from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.contacts import alibis_of
from oomdp.dynamics.platformer.facts import (
    AIRBORNE,
    Measure,
    Push,
    Seat,
    group_of,
    way_of,
)
from oomdp.dynamics.platformer.journal import Journal
from oomdp.dynamics.platformer.moments import Contact, Moment
from oomdp.dynamics.platformer.supports import count_footing, credit_support
from oomdp.dynamics.platformer.trials import attempt_of, count_missed_catches
from oomdp.dynamics.platformer.world import MODE, SUPPORTED, WANT, X, Y
from oomdp.dynamics.simulator import cell

# How far across a thing may have moved in the tick in which it paid and vanished.
_APPROACH_PIXELS = -2, 2, -4, 4


def learn_tick(journal: Journal, m: Moment) -> None:
    now, body, standing = m.now, m.now.body, m.now.body[MODE] == SUPPORTED
    journal.revised |= bool(now.meant[wd.DOUBT] or now.meant[wd.MET] or now.surprised)
    journal.revised |= now.meant[wd.RISK] > 0.1 or (m.reward > 0) != (now.meant[wd.GAIN] > 0)
    journal.revised |= m.reward < 0 and not now.meant[wd.LOSS]
    if m.reward > 0:
        _credit_gain(journal, m)
    missed = now.surprised and now.meant[MODE] == SUPPORTED and m.was.body[MODE] == wd.FLYING
    if (
        missed
        and now.seen
        and abs(now.seen[1] - now.meant[Y]) < m.step[1] * 2
        and not m.contacts(now.meant, True)
    ):
        count_footing(
            journal, m, now.meant[X], now.meant[Y], False, keep=True
        )  # He has flown through it.
    if now.surprised and m.was.body[MODE] == wd.CLIMBING and len(journal.moments) > 1:
        _doubt_catch(journal, m, journal.moments[-2])
    if now.seen is None or body[MODE] == wd.HELPLESS:
        return
    contacts = m.contacts(body, standing)
    if m.reward < 0:
        # A blow can keep a jump from happening. The plan that led to it is what to avoid.
        meant = m.contacts(now.meant, False) if now.meant[MODE] == wd.FLYING else contacts
        if body[MODE] != wd.FALLING and now.seen[1] <= body[Y]:
            journal.blame(m, meant, "costs", m.reward)
    elif not m.reward and not now.surprised:
        _count_harmless(journal, m, contacts)
    if standing:
        credit_support(journal, m, contacts)
    elif body[MODE] == wd.FALLING and m.was.body[MODE] == SUPPORTED and now.seen[1] > m.was.body[Y]:
        if not wd.floor_at(now.world, body[X], m.was.body[Y]):
            count_footing(journal, m, body[X], m.was.body[Y], False)
    elif body[MODE] == m.was.body[MODE] == wd.FLYING and not m.first_action and way_of(m.pressed):
        beyond = (now.seen[0] - now.meant[X]) * way_of(m.pressed) + journal.laws.gravity.steers
        journal.add(m, Measure("steers", 0, round(beyond)))
    for side in range(4 if body[MODE] == wd.CLIMBING else 2) if body[MODE] < wd.FALLING else ():
        at, limit = now.seen[side // 2], now.world.limits[side]
        if (-1) ** side * (at - limit) > 0 or abs(limit) == 999:
            journal.add(m, Measure("reach", side, at))
            journal.revised = True
    if body[MODE] in (SUPPORTED, wd.FLYING) and m.was.seen and not m.reward and not now.surprised:
        _count_push(journal, m, standing)


def _doubt_catch(journal: Journal, m: Moment, before: Moment) -> None:
    """If he flies on unbidden just after taking hold of something, he never had hold of it."""
    bidden = "down" in m.pressed or ("fire" in m.pressed and m.step[1] < 0)
    if not bidden and count_missed_catches(journal, [before]):
        journal.take_back([before])


def _count_harmless(journal: Journal, m: Moment, contacts: list[Contact]) -> None:
    body, world = m.now.body, m.now.world
    underfoot = [c for c in contacts if c.footing]
    for row, touch, footing in contacts:
        # Where he is, he may owe it to a smaller object, or to one that has only just changed.
        saved = footing and any(
            world.paths[c.row, 1, 2] < world.paths[row, 1, 2] for c in underfoot
        )
        sinking = m.now.seen and m.now.seen[1] > body[Y] and footing
        held = world.classes[row] == body[wd.HOLDER]
        if not (saved or sinking or held) and touch[:2] in m.was.kinds:
            journal.add(m, touch)
    if body[MODE] in (wd.CARRIED, wd.CLIMBING) and body[wd.HOLDER] >= 0 and m.now.seen:
        row = wd.nearest(world, body[wd.HOLDER], 1, body[X], body[Y])
        if row >= 0 and (body[MODE] == wd.CARRIED or abs(body[X] - world.paths[row, 1, 0]) < 8):
            dx, dy = (np.array(m.now.seen) - world.paths[row, 1, :2]).tolist()
            journal.add(m, Seat(*m.now.kinds[row], AIRBORNE, dx, dy * (body[MODE] == wd.CARRIED)))


def _count_push(journal: Journal, m: Moment, standing: bool) -> None:
    """Count the edges that he has passed, or blame what has stopped him."""
    x0, want, dx = m.was.body.item(X), m.now.meant.item(WANT), m.step[0]
    rebounding = dx and any(each.now.slipped for each in (m.trial or ())[:-1])
    aloft = m.was.body[MODE] == wd.FLYING and not standing and not rebounding
    # A first step may not outdo the drift of a floor.
    drifting = wd.drift(m.now.world, 0, 1, x0, m.was.body[Y])
    going = m.was.body[wd.LAST] * want >= bool(drifting) and m.was.body[MODE] == SUPPORTED
    if abs(want) >= 1 and dx * want <= 0 and (aloft or (going and standing)):
        ahead = m.now.body.copy()
        world, facts = m.now.world, journal.knowledge.facts
        for pixels in range(1, round(abs(want)) + 1):  # as far as the first touch that is new
            ahead[X] = x0 + pixels * np.sign(want)
            contacts = m.contacts(ahead, standing)
            tall = [
                c for c in contacts if not c.footing or world.paths[c.row, 1, 3] > world.height / 2
            ]
            facing = [c for c in tall if (world.paths[c.row, 1, 0] - x0) * want > 0]
            if any(not alibis_of(c.touch, "blocks", facts.of(*group_of(c.touch))) for c in facing):
                break
        # With no terrain, all screens are one layout, and a wall on one says nothing of the next.
        if not journal.blame(m, facing, "blocks") and world.has_terrain:
            journal.add(m, Push(m.layout, int(want < 0), cell(x0), cell(ahead[Y] - 1), False))
        journal.revised |= m.now.slipped or bool(m.now.meant[wd.BEYOND])
    for column in range(cell(x0), cell(x0 + dx), -1 if dx < 0 else 1):
        journal.add(m, Push(m.layout, int(dx < 0), column, cell(m.now.body[Y] - 1), True))


def _credit_gain(journal: Journal, m: Moment) -> None:
    """What pays may be gone by the time that it shows. With no touch, credit the last choice."""
    body = m.now.body
    contacts = m.contacts(body, body[MODE] == SUPPORTED, earlier=True) if m.now.seen else []
    if m.was.body[MODE] == SUPPORTED and body[MODE] != SUPPORTED:  # He is off again already.
        contacts = m.contacts(m.was.body, True, earlier=True) or contacts
    for dx in _APPROACH_PIXELS if m.now.seen and not contacts else ():  # It came at him.
        at = np.add(body[:2], (dx, 0))
        near = m.contacts(at, body[MODE] == SUPPORTED, earlier=True, still=True)
        contacts = contacts or [c for c in near if m.was.world.moving[c.row]]
    if m.was.body[MODE] != wd.HELPLESS and journal.blame(m, contacts, "pays", m.reward):
        return
    if m.trial and not any(earlier.reward > 0 for earlier in m.trial[:-1]):
        journal.add(None, attempt_of(journal, m.trial, "pays")._replace(reward=m.reward))

"""What has held him up, and what has given way."""

from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.facts import (
    Drift,
    Footing,
    Seat,
)
from oomdp.dynamics.platformer.floors import colours_under
from oomdp.dynamics.platformer.journal import LEVEL_PIXELS, Journal
from oomdp.dynamics.platformer.moments import Contact, Moment
from oomdp.dynamics.platformer.world import FROM, MODE, SUPPORTED, X, Y
from oomdp.dynamics.simulator import cell

_SINKING_TICKS, _EDGE_PIXELS = 8, (-5, -2, 2, 5)


def credit_support(journal: Journal, m: Moment, contacts: list[Contact]) -> None:
    """Credit what holds him: the floor, or an object if the floor would not."""
    world, (x, y) = m.now.world, m.now.body[:2].tolist()
    if m.now.seen and m.now.seen[1] > y and m.step[1] >= 0:
        return
    holders = holders_of(journal, m, contacts, x, y)
    low = any(c.footing and world.paths[c.row, 1, 3] < world.height / 2 for c in contacts)
    if not (
        holders or (low and wd.floor_at(world, x, y) != wd.KNOWN_FLOOR and journal.laws.book.floors)
    ):
        count_footing(journal, m, x, y, True)
        before = m.pressed if m.repeated else journal.laws.domain.pressed(_last_action(journal, m))
        idle = (m.pressed | before).isdisjoint(("left", "right"))
        if idle and m.was.body[MODE] == SUPPORTED and not contacts:
            journal.add(m, Drift(m.layout, round(y), cell(m.was.body[X]), round(m.step[0])))
            journal.revised |= m.now.slipped
    for row, _, footing in holders:
        assert footing
        journal.add(m, footing._replace(effect="supports"))
        journal.add(m, Seat(*footing[:3], 0, y - world.paths.item(row, 1, 1)))


def _last_action(journal: Journal, m: Moment) -> int:
    return journal.moments[-2].action if len(journal.moments) > 1 else m.action


def holders_of(
    journal: Journal, m: Moment, contacts: list[Contact], x: float, y: float
) -> list[Contact]:
    """What is under his feet, where there is no floor or the floor would give way."""
    world, underfoot = m.now.world, [c for c in contacts if c.footing]
    cells = [
        world.cells[world.kinds[c.row], d.ON_FOOT, c.touch.across, c.touch.down] for c in underfoot
    ]
    sinking = [c for c, found in zip(underfoot, cells) if found[d.SINKS] + found[d.DROPS] > 0.5]
    floorless = wd.floor_at(world, x, y) != wd.KNOWN_FLOOR and journal.laws.book.floors
    least = min((world.paths[c.row, 1, 2] for c in sinking), default=1e3 * bool(floorless))
    small = [
        c for c in underfoot if world.paths[c.row, 1, 2] < least and c.touch[:2] in m.was.kinds
    ]
    return [c for c in small if world.paths[c.row, 1, 3] < world.height / 2]


def count_footing(
    journal: Journal, m: Moment, x: float, y: float, held: bool, keep: bool = False
) -> None:
    """Count it for the colour under him; or for the very place, if that is by an edge."""
    world, row, column = m.now.world, round(y), round(x)
    colours = colours_under(m.terrain, x, y)
    owner, floor = None if keep else m, wd.floor_at(world, x, y)
    journal.revised |= held != (floor == wd.KNOWN_FLOOR)
    if m.terrain and None in colours:  # It has not been seen here, so no colour is to credit.
        return
    if len(colours) == 1 and any(
        colours != colours_under(m.terrain, x + dx, y) for dx in _EDGE_PIXELS
    ):
        spots = journal.knowledge.facts.of("floor", m.layout)
        if held != bool(floor) or Footing(m.layout, row, None, column, not held) in spots:
            journal.add(owner, Footing(m.layout, row, None, column, held))
    elif len(colours) == 1 or (held and floor != wd.KNOWN_FLOOR):
        behind = [
            colours_under(m.terrain, x + dx, y - world.height / 2)[0] for dx in range(-24, 25, 4)
        ]
        # A floor that cannot be told from the background is no law of that colour.
        usual, above = max(behind, key=behind.count), colours_under(m.terrain, x, y - 4)[-1]
        colour = next((each for each in colours if each not in (usual, above)), None)
        if colour or usual == above:
            journal.add(owner, Footing(m.layout, row, colour, None, held))


def blame_sinking(
    journal: Journal, m: Moment, effect: str, reward: float, owner: Moment | None
) -> bool:
    """The floor has given way in this moment. True if an object accounts for that."""
    assert m.now.seen
    at = m.now.meant.copy()
    at[X], at[Y] = m.now.seen[0], at[Y] if at[MODE] == SUPPORTED else at[FROM]
    # What has opened under him may show only as he sinks.
    later = [each for each in journal.moments if each.tick >= m.tick][:_SINKING_TICKS]
    begun = next(
        (i for i, each in enumerate(later) if not each.now.seen or each.now.seen[1] > at[Y]), 0
    )
    order = [*later[:1] * (begun < 2), *later[begun:], *later[begun::-1]]
    m = next(
        (
            each
            for each in order
            if any(c.footing for c in each.contacts(at, True, still=each is not m))
        ),
        m,
    )
    contacts = m.contacts(at, True, still=m is not later[0] or m.was.body[MODE] != SUPPORTED)
    for holder in holders_of(journal, m, contacts, at[X], at[Y]):
        journal.add(owner, holder.footing)
    if not wd.floor_at(m.now.world, at[X], at[Y]):
        return any(c.footing for c in contacts)
    if journal.blame(owner, [c for c in contacts if c.footing], effect, reward):
        return True
    if effect == "drops" or not contacts:
        count_footing(journal, m, at[X], at[Y], False, keep=True)
    return False


def gave_way(moments: list[Moment]) -> Moment | None:
    """The one in which he came to the place where he then sank through a floor."""
    for i, m in enumerate(moments):
        meant, seen = m.now.meant, m.now.seen
        walked_off = (
            meant[MODE] == wd.FALLING and m.was.body[MODE] <= wd.FLYING and meant[Y] == meant[FROM]
        )
        if seen and (meant[MODE] == SUPPORTED or walked_off):
            later = [each.now.seen for each in moments[i : i + _SINKING_TICKS] if each.now.seen]
            sunk = next((n for n, (_, y) in enumerate(later) if y >= meant[Y] + LEVEL_PIXELS), None)
            if (
                sunk is not None
                and all(x == seen[0] and y >= meant[Y] for x, y in later[: max(sunk, 1)])
                and (sunk == 0 or later[sunk][0] == seen[0] or later[sunk - 1][1] > meant[Y])
            ):
                return m
    return None

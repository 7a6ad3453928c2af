"""Credit for holding the player up, and for giving way: to a floor, or to an object underfoot."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import X, Y
from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.records import LEVEL_PIXELS, TickRecord, TouchedObject
from oomdp.dynamics.platformer.depths import ON_FOOT, UNDERFOOT
from oomdp.dynamics.platformer.facts import Drift, Footing, Measure, Seat
from oomdp.dynamics.platformer.filter.belief import TICK_END
from oomdp.dynamics.platformer.simulator.body import (
    ATTACHED_MODES,
    FALLING,
    FLYING,
    SUPPORTED,
    position,
)
from oomdp.dynamics.platformer.simulator.geometry import floor_at, is_low
from oomdp.dynamics.platformer.simulator.world import KNOWN_FLOOR
from oomdp.dynamics.platformer.terrain import (
    background_colour,
    colour_number,
    colours_under,
    surface_under,
)
from oomdp.dynamics.screen import CELL_PIXELS, cell

SINKING_TICKS = 8  # Sinking shows within this long of the step that began it.
_EDGE_OFFSETS = -5, -2, 2, 5  # If the colour differs this far to a side, the feet are at an edge.


class SinkingVerdict(NamedTuple):
    """Whether an object `explained` why a floor gave way, and whether the laws `need_refit`."""

    explained: bool
    need_refit: bool = False


def credit_support(
    buffer: EvidenceBuffer, record: TickRecord, touched: list[TouchedObject]
) -> bool:
    """Credit what holds a standing player up. Return whether the laws need a refit."""
    world, feet, (x, y) = record.after.world, record.after.feet, position(record.after.body)
    if feet and feet[Y] > y and record.step[Y] >= 0:  # The player may be sinking.
        return False
    supports = possible_supports(buffer, record, touched, x, y)
    for obj, touch, footing, _ in supports:
        assert footing
        seat_y = y - float(world.paths["middle"][obj, TICK_END, Y])
        buffer.add(footing._replace(effect="supports"), record)
        buffer.add(Seat(touch.cls, touch.form, UNDERFOOT, 0, seat_y), record)
    over_object = any(each.footing and is_low(world, each.obj, TICK_END) for each in touched)
    if supports or (over_object and _is_floorless(buffer, record, x, y)):
        return False
    need_refit = count_footing(buffer, record, x, y, held=True, owner=record)
    if record.start_mode == SUPPORTED and not touched and _is_stick_at_rest(buffer, record):
        column = cell(float(record.before.body["x"]))
        buffer.add(Drift(record.layout, round(y), column, round(record.step[X])), record)
        need_refit |= record.after.slipped
    return need_refit


def _is_floorless(buffer: EvidenceBuffer, record: TickRecord, x: float, y: float) -> bool:
    """Say whether some floors are known, and none of them is here."""
    return bool(buffer.laws.book.floors) and floor_at(record.after.world, x, y) != KNOWN_FLOOR


def _is_stick_at_rest(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Say whether the stick has been pushed to neither side, in this tick or the one before."""
    earlier = buffer.previous or record
    return (record.pressed | earlier.pressed).isdisjoint(("left", "right"))


def possible_supports(
    buffer: EvidenceBuffer, record: TickRecord, touched: list[TouchedObject], x: float, y: float
) -> list[TouchedObject]:
    """Return the low objects underfoot, where there is no floor or they lie in a wider pit."""
    world, underfoot = record.after.world, [each for each in touched if each.footing]
    if not underfoot:
        return []
    pit_sizes = []
    for each in underfoot:
        effects = world.tables[
            world.table_of[each.obj], ON_FOOT, each.touch.across, each.touch.down
        ]
        if effects["sinks"] + effects["drops"] > 0.5:
            pit_sizes.append(record.half_width(each))
    gap = min(pit_sizes, default=np.inf if _is_floorless(buffer, record, x, y) else 0)
    return [
        each
        for each in underfoot
        if record.half_width(each) < gap and is_low(world, each.obj, TICK_END)
        if each.touch.kind in record.before.kinds
    ]


def count_failed_supports(
    buffer: EvidenceBuffer,
    record: TickRecord,
    touched: list[TouchedObject],
    feet: tuple[float, float],
    owner: TickRecord | None,
) -> None:
    """Count a negative example for each object that might have held the feet up, and did not."""
    for support in possible_supports(buffer, record, touched, *feet):
        assert support.footing
        buffer.add(support.footing, owner)


def count_footing(
    buffer: EvidenceBuffer,
    record: TickRecord,
    x: float,
    y: float,
    *,
    held: bool,
    owner: TickRecord | None,
) -> bool:
    """Count whether a row has held the feet. Return whether the laws said otherwise.

    The sample is for the colour under the feet, or for the very place if that is at an edge.
    """
    world, terrain, layout = record.after.world, record.after.scene.terrain, record.layout
    floor, colours = floor_at(world, x, y), colours_under(terrain, x, y)
    mispredicted = held != (floor == KNOWN_FLOOR)
    if terrain and None in colours:  # The terrain has not been seen here.
        return mispredicted
    plain = len(colours) == 1
    if plain and any(colours != colours_under(terrain, x + dx, y) for dx in _EDGE_OFFSETS):
        footing = Footing(layout, round(y), None, round(x), held)
        if held != bool(floor) or footing._replace(held=not held) in buffer.evidence.facts.like(
            footing
        ):
            buffer.add(footing, owner)
    elif plain or (held and mispredicted):
        # A floor that cannot be told from the background is no law of that colour.
        background = background_colour(terrain, x, y - world.player_height / 2)
        if surface := surface_under(terrain, x, y, world.player_height):
            buffer.add(Footing(layout, round(y), surface.colour, None, held), owner)
            if held:
                buffer.add(Measure("depth", colour_number(surface.colour), surface.depth), owner)
        elif background == colours_under(terrain, x, y - CELL_PIXELS)[-1]:
            buffer.add(Footing(layout, round(y), None, None, held), owner)
    return mispredicted


def find_sinking(records: list[TickRecord]) -> TickRecord | None:
    """Return the first tick that brought the player to where it then sank through a floor."""
    for index, record in enumerate(records):
        if record.after.feet and _was_on_floor(record):
            later = [each.after.feet for each in records[index : index + SINKING_TICKS]]
            if _sinks_straight(list(filter(None, later)), record.after.predicted["y"]):
                return record
    return None


def _was_on_floor(record: TickRecord) -> bool:
    """Say whether the laws ended this tick at a floor's height: on it, or just starting to fall."""
    predicted = record.after.predicted
    if record.predicted_mode == FALLING and record.start_mode in (*ATTACHED_MODES, FLYING):
        return bool(predicted["y"] == predicted["takeoff_y"])
    return record.predicted_mode == SUPPORTED


def _sinks_straight(places: list[tuple[float, float]], floor_y: float) -> bool:
    """Say whether the feet go below a floor without first moving along it or rising from it."""
    sunk = next((index for index, (_, y) in enumerate(places) if y >= floor_y + LEVEL_PIXELS), None)
    if not sunk:
        return sunk == 0
    column = places[0][X]
    stayed = all(x == column and y >= floor_y for x, y in places[:sunk])
    return stayed and bool(places[sunk][X] == column or places[sunk - 1][Y] > floor_y)


def credit_sinking(
    buffer: EvidenceBuffer, record: TickRecord, effect: str, reward: float, owner: TickRecord | None
) -> SinkingVerdict:
    """The floor gave way after this tick. Credit that to an object underfoot, or to the floor."""
    assert record.after.feet
    predicted = record.after.predicted
    x, _ = record.after.feet
    y = float(predicted["y" if record.predicted_mode == SUPPORTED else "takeoff_y"])
    later = [each for each in buffer.records if each.after.scene.tick >= record.after.scene.tick]
    record = _first_with_object_underfoot(record, later[:SINKING_TICKS], x, y)
    walked_in = record is later[0] and record.start_mode == SUPPORTED
    touched = record.touched((x, y), standing=True, only_at_end=not walked_in)
    moving = record.after.world.moving  # What moves may knock the player down, but is no pit.
    underfoot = [each for each in touched if each.footing and not moving[each.obj]]
    count_failed_supports(buffer, record, touched, (x, y), owner)
    if not floor_at(record.after.world, x, y):
        return SinkingVerdict(explained=bool(underfoot))
    if buffer.assign_credit(effect, underfoot, owner, reward):
        return SinkingVerdict(explained=True)
    if effect == "drops" or not touched:
        mispredicted = count_footing(buffer, record, x, y, held=False, owner=None)
        return SinkingVerdict(explained=False, need_refit=mispredicted)
    return SinkingVerdict(explained=False)


def _first_with_object_underfoot(
    record: TickRecord, later: list[TickRecord], x: float, y: float
) -> TickRecord:
    """Find a tick that shows what opened at (x, y), which may be seen only as the player sinks.

    The `later` ticks are tried from where the sinking began, forwards and then backwards.
    """
    below = (i for i, each in enumerate(later) if not each.after.feet or each.after.feet[Y] > y)
    begun = next(below, 0)
    order = [*later[begun:], *later[begun::-1]]
    if begun == 1:
        order.insert(0, later[0])
    for candidate in order:
        touched = candidate.touched((x, y), standing=True, only_at_end=candidate is not record)
        if any(each.footing for each in touched):
            return candidate
    return record

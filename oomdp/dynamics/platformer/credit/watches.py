"""Watching how objects move: when to look for a cycle, when to give up, and what to count then."""

from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.records import TickRecord
from oomdp.dynamics.platformer.cycles import WATCH_TICKS, snapshots_of
from oomdp.dynamics.platformer.facts import Travel, Watch
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.fitting.cycles import VAIN_WATCHES, find_cycle
from oomdp.dynamics.platformer.forecast import unexplained_classes
from oomdp.dynamics.platformer.terrain import UNKNOWN_LAYOUT
from oomdp.dynamics.platformer.trails import heading_of
from oomdp.dynamics.tracks import select

_SEARCH_EVERY_TICKS = 16  # Looking for a cycle is too slow to do at every tick.


def look_for_cycles(buffer: EvidenceBuffer, record: TickRecord) -> bool:
    """Look for a cycle in each class that no law explains. Return whether any was settled."""
    laws, belief, layout = buffer.laws, record.after, record.layout
    if belief.scene.tick % _SEARCH_EVERY_TICKS:
        return False
    recheck, concluded = belief.scene.tick % WATCH_TICKS == 0, False
    for cls in unexplained_classes(laws, belief, layout, recheck):
        if found := find_cycle(cls, layout, snapshots_of(belief.history, cls)):
            buffer.add(found, None)
            concluded = True
        elif len(belief.history) == WATCH_TICKS and cls not in laws.aperiodic_classes(layout):
            buffer.evidence.add(Watch(cls, layout), laws.domain, VAIN_WATCHES)
            concluded = True
    return concluded


def count_travels(buffer: EvidenceBuffer, record: TickRecord) -> None:
    """Count the step of each object that has been watched in vain, for its class's trail."""
    classes, wandering = buffer.laws.domain.classes, buffer.laws.wandering_classes(record.layout)
    if not (wandering and record.after.scene.ticks_since_motion == 0):
        return  # If nothing has moved, the game may have stopped to show a death.
    tracks = record.after.scene.tracks
    for track in select(tracks, tracks["age"] > 1):
        if classes[track.cls] in wandering:
            (x, y), (dx, dy) = track.middle, track.step
            state = x - dx, y - dy, heading_of(*track.earlier_step)
            travel = Travel(classes[track.cls], record.layout, *state, round(dx), round(dy))
            buffer.add(travel, None)


def count_broken_watches(buffer: EvidenceBuffer, belief: PlatformerBelief, layout: int) -> bool:
    """Count a vain watch of each unexplained class, as the player dies or is driven off the screen.

    Return whether there was any.
    """
    if layout == UNKNOWN_LAYOUT:
        return False
    classes = list(unexplained_classes(buffer.laws, belief, layout))
    for cls in classes:
        buffer.add(Watch(cls, layout), None)
    return bool(classes)


def review_watches(buffer: EvidenceBuffer, death: TickRecord) -> None:
    """A death breaks a watch. If none was under way, what kills in place is watched again."""
    laws = buffer.laws
    if count_broken_watches(buffer, death.before, death.layout):
        return
    present = {cls for cls, _ in death.after.kinds} - {law.cls for law in laws.book.motions}
    for cls in laws.deadly_classes.intersection(present, laws.aperiodic_classes(death.layout)):
        buffer.forget(Watch(cls, death.layout))

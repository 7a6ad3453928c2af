"""Watching for cycles: when to look for one in a class, and when to give up."""

from oomdp.dynamics.platformer.credit.buffer import EvidenceBuffer
from oomdp.dynamics.platformer.credit.records import TickRecord
from oomdp.dynamics.platformer.cycles import WATCH_TICKS, snapshots_of
from oomdp.dynamics.platformer.facts import Watch
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.fitting.cycles import VAIN_WATCHES, find_cycle
from oomdp.dynamics.platformer.forecast import unexplained_classes
from oomdp.dynamics.platformer.simulator.body import in_control
from oomdp.dynamics.platformer.terrain import UNKNOWN_LAYOUT

_SEARCH_EVERY_TICKS = 16  # Looking for a cycle is too slow to do at every tick.
_WAITING_TICKS = 32  # A player who has stood idle for longer than this was watching something.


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
    """A death breaks a watch. If none was under way, what kills here is worth watching again."""
    laws = buffer.laws
    idle = (record for record in buffer.records if record.action == laws.idle_action)
    if sum(in_control(record.after.body) for record in idle) > _WAITING_TICKS:
        count_broken_watches(buffer, death.before, death.layout)
        return
    present = {cls for cls, _ in death.after.kinds}
    for cls in laws.deadly_classes.intersection(present, laws.aperiodic_classes(death.layout)):
        buffer.forget(Watch(cls, death.layout))

"""Following a path through a forecast, and adding up what the player meets on the way."""

from dataclasses import dataclass

from oomdp.contact.belief import Belief
from oomdp.contact.knowledge import MAX_SLIP, Knowledge
from oomdp.contact.regions import HARMLESS, Verdict
from oomdp.contact.risks import Risks
from oomdp.contact.touch import Thing
from oomdp.core.paths import Path
from oomdp.core.state import Obj
from oomdp.core.transition import Vector

# The most that a blow is assumed to cut a jump short, and the loss from which it is that likely.
_TRIPS, _FULL_BLOW = 0.45, 4.0
_CERTAIN = 0.9


@dataclass(slots=True)
class Passage:
    """What a path holds. An effect's chance is its greatest in any one tick.

    The player stops after `ticks` if he is `blocked`, `doomed` or has `left` the screen. He may
    fall into a `pit`, or be caught by a `carrier`, having run `dies_if_caught` until then.
    """

    taken: tuple[Vector, ...]
    known: bool = True
    ticks: int = 0
    reward: float = 0.0
    dies: float = 0.0
    falls: float = 0.0
    pit: str = ""
    caught: float = 0.0
    carrier: str = ""
    dies_if_caught: float = 0.0
    blocked: bool = False
    doomed: bool = False
    left: bool = False

    def risk(self, thing: Thing, verdict: Verdict, chance: float = 1.0) -> None:
        self.dies = max(self.dies, chance * verdict.dies)
        self.reward += chance * verdict.costs * (1 - self.caught)
        if chance * verdict.falls > self.falls:
            self.falls, self.pit = chance * verdict.falls, thing.kind

    def meet(self, thing: Thing, verdict: Verdict, knowledge: Knowledge, let_go: str) -> None:
        self.risk(thing, verdict)
        self.known &= verdict.known or not thing.sure or self.caught > 0.5
        self.doomed |= verdict.known and verdict.dies > _CERTAIN and not self.caught
        # A way of letting go was seen with these things around it, so none of them bars it.
        self.blocked |= verdict.blocks > 0.5 and not let_go
        if thing.sure and verdict.carries > self.caught and thing.kind != let_go:
            self.caught, self.carrier, self.dies_if_caught = verdict.carries, thing.kind, self.dies
        if thing.sure and verdict.pays and (worth := knowledge.regions.prize(thing.kind, verdict)):
            self.reward, self.taken = self.reward + worth, (*self.taken, thing[1:3])


def travel(
    knowledge: Knowledge,
    risks: Risks,
    player: Obj,
    belief: Belief,
    path: Path,
    floor: int,
    let_go: str,
) -> Passage:
    """Meet every thing along `path`, which ends on `floor`. This is the search's inner loop."""
    _, _, x0, y0, w, h, _ = player
    forecast, passage, x, y = belief.forecast, Passage(belief.taken), x0, y0
    for dx, dy in path:
        passage.ticks += 1
        x1, y1, x, y = x, y, x0 + dx, y0 + dy
        if knowledge.paths.leaves(x, y):
            passage.left = True
            break
        # A blow may cut a jump short, and leave him to go the rest of the way on foot.
        tripped = passage.reward < 0 and y < floor
        low, high = (
            (x1 - MAX_SLIP, x + w + MAX_SLIP) if x1 < x else (x - MAX_SLIP, x1 + w + MAX_SLIP)
        )
        top, bottom = (y1, y + h) if y1 < y else (y, y1 + h)
        bottom = floor + h if tripped else bottom
        trip = _TRIPS * min(1.0, -passage.reward / _FULL_BLOW) if tripped else 0.0
        for thing in forecast.at(belief.tick + passage.ticks * forecast.moves):
            _, tx, ty, tw, th, moved, _, _ = thing
            if ty > bottom or ty + th < top or tx - abs(moved) > high or tx + tw + abs(moved) < low:
                continue
            verdict = risks.of(thing, (x1, y1), (x, y), y < floor)
            if verdict is not HARMLESS and (tx, ty) not in passage.taken:
                passage.meet(thing, verdict, knowledge, let_go)
            if trip:
                passage.risk(thing, risks.of(thing, (x1, floor), (x, floor), False), trip)
        if passage.blocked or passage.doomed:
            break
    return passage

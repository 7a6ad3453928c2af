"""What one thing may do to the player in one tick, allowing for his being a little off."""

from oomdp.contact.knowledge import Knowledge, Spread
from oomdp.contact.regions import HARMLESS, Verdict
from oomdp.contact.touch import Sweep, Thing, sweep, touch
from oomdp.core.transition import Vector


class Risks:
    """Verdicts for one action, averaged over its `spread`. They are kept once worked out."""

    def __init__(self, knowledge: Knowledge, size: Vector, spread: Spread) -> None:
        self._knowledge, self._size, self._spread = knowledge, size, spread
        self._verdicts: dict[tuple[object, ...], Verdict] = {}
        self._footings: dict[tuple[object, ...], tuple[bool, float]] = {}

    def of(self, thing: Thing, before: Vector, now: Vector, air: bool) -> Verdict:
        swept = sweep(thing, before, now)
        key = thing.kind, thing.w, thing.h, swept, air
        verdict = self._verdicts.get(key)
        if verdict is None:
            verdict = self._verdicts[key] = self._blurred(thing, swept, air)
        if not (verdict.dies and thing.inner) or air:
            return verdict
        under = [t for t in thing.inner if touch(self._size, t, sweep(t, before, now), air)]
        footings = {t: self._footing(thing, t, now[0] - t.x) for t in under}
        # Of things that cannot all be there, the worst must be reckoned with.
        doubtful = [footing for t, footing in footings.items() if not t.sure]
        options = [footing for t, footing in footings.items() if t.sure]
        options += [max(doubtful, key=lambda footing: footing[1])] if doubtful else []
        if not options:
            return verdict
        known, risk = min(options, key=lambda footing: footing[1])
        # Standing here gives the outer thing no alibis, so it may wrongly be thought to block.
        known = known or verdict.dies < 0.5
        return verdict._replace(known=known, dies=verdict.dies * risk, blocks=0.0)

    def _blurred(self, thing: Thing, swept: Sweep, air: bool) -> Verdict:
        totals, known = [0.0] * (len(HARMLESS) - 1), True
        for dx, chance in self._spread:
            found = touch(self._size, thing, (swept[0] + dx, swept[1] + dx, *swept[2:]), air)
            if found:
                verdict = self._knowledge.regions.verdict(found)
                totals = [total + chance * each for total, each in zip(totals, verdict[1:])]
                known = known and (verdict.known or dx != 0)
        verdict = Verdict(known, *totals)
        return HARMLESS if verdict == HARMLESS else verdict

    def _footing(self, outer: Thing, thing: Thing, offset: int) -> tuple[bool, float]:
        key = outer.kind, thing.kind, offset
        if key not in self._footings:
            middle, footholds = (thing.w - self._size[0]) / 2, self._knowledge.footholds
            risks = {
                dx: footholds.risk(outer.kind, thing.kind, offset + dx, middle)
                for dx, _ in self._spread
            }
            self._footings[key] = risks[0][0], sum(p * risks[dx][1] for dx, p in self._spread)
        return self._footings[key]

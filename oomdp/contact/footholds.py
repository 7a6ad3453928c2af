"""A small object inside a deadly one makes its own case: part of it may be safe to stand on."""

from collections import Counter
from typing import NamedTuple

from oomdp.contact.regions import Regions
from oomdp.contact.tally import Tally
from oomdp.contact.touch import Touch
from oomdp.core.transition import Vector

# Guessed risks: of a foothold never tried, of one that has only ever failed, and the added risk
# of each pixel from its middle or from where it is known to hold.
_UNTRIED, _FAILED, _OFF_CENTRE, _BEYOND = 0.25, 0.7, 0.04, 0.1


class Stand(NamedTuple):
    """The player was in `outer`, and ended a tick `offset` from a thing of `kind`."""

    outer: Touch
    kind: str
    offset: int
    died: bool


class Footholds:
    """Learns the span of offsets over which one kind saves the player from another."""

    def __init__(self, regions: Regions) -> None:
        self.stands: Tally[Stand] = Tally()
        self._regions = regions

    def add(self, fact: Stand, times: int = 1) -> bool:
        return self.stands.add(fact, times)

    def spans(self) -> dict[tuple[str, str], Vector | None]:
        """For each deadly kind and kind inside it, where it has held; None if nowhere."""
        pairs = dict.fromkeys((s.outer.kind, s.kind) for s, _ in self.stands if self._counts(s))
        return {pair: self._span(*pair) for pair in pairs}

    def risk(self, outer: str, kind: str, offset: int, middle: float) -> tuple[bool, float]:
        """Whether it is known, and the chance, that the player dies here all the same."""
        held, failed = self._evidence(outer, kind)
        if not held:
            if failed[offset]:
                return True, 1.0
            risk = (_FAILED if failed else _UNTRIED) + _OFF_CENTRE * abs(offset - middle)
            return False, min(risk, 0.95)
        # A death further in counts against a place, and a hold further out counts for it.
        ((best, _),) = held.most_common(1)
        deaths = sum(n for at, n in failed.items() if (at - best) * (offset - at) >= 0)
        holds = sum(n for at, n in held.items() if (at - offset) * (offset - best) >= 0)
        if holds or deaths:
            return True, deaths / (deaths + holds)
        guess = min(_BEYOND * min(abs(offset - at) for at in held), 0.95)
        # He sinks a pixel short of where he aimed, so deaths next door must put him off too.
        return False, 1 - (1 - guess) / 2 ** (failed[offset - 1] + failed[offset + 1])

    def _counts(self, stand: Stand) -> bool:
        """To survive where the outer object does nothing anyway proves nothing."""
        return self._regions.verdict(stand.outer).dies > 0.5

    def _evidence(self, outer: str, kind: str) -> tuple[Counter[int], Counter[int]]:
        held, failed = Counter[int](), Counter[int]()
        for stand, n in self.stands:
            if stand.kind == kind and stand.outer.kind == outer and self._counts(stand):
                (failed if stand.died else held)[stand.offset] += n
        return held, failed

    def _span(self, outer: str, kind: str) -> Vector | None:
        held, _ = self._evidence(outer, kind)
        safe = [at for at in held if self.risk(outer, kind, at, 0)[1] < 0.5]
        return (min(safe), max(safe)) if safe else None

"""Turning what happened in each tick into evidence about contacts."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from oomdp.contact.footholds import Stand
from oomdp.contact.knowledge import Fact, Knowledge
from oomdp.contact.regions import EffectName, Event
from oomdp.contact.touch import Sweep, Thing, Touch, sweep, touch
from oomdp.core.state import Obj
from oomdp.core.transition import Vector

# A life may be taken away this many ticks after the contact that cost it.
_MEMORY = 128


class Moment(NamedTuple):
    """The player at the end of a tick, where he was at its start, and what was around him."""

    player: Obj
    before: Vector
    air: bool
    things: tuple[Thing, ...]

    def touches(self) -> Iterator[tuple[Thing, Touch]]:
        for thing in self.things:
            if found := self.touch(thing):
                yield thing, found

    def touch(self, thing: Thing) -> Touch | None:
        return touch(self.player[4:6], thing, self.sweep(thing), self.air)

    def sweep(self, thing: Thing) -> Sweep:
        return sweep(thing, self.before, self.player[2:4])

    def is_like(self, other: "Moment") -> bool:
        """Whether the player is in the same place, among the same things."""

        def scene(m: Moment) -> object:
            still = m._replace(before=m.player[2:4])
            return m.player[2:4], {thing[:5] for thing, _ in still.touches() if thing.sure}

        return scene(self) == scene(other)


class _Entry(NamedTuple):
    """`meant` is the moment as it was planned, which is how a later plan will ask about it."""

    moment: Moment
    meant: Moment
    facts: list[Fact]


class Journal:
    """The latest moments, each with the evidence that it gave.

    Evidence counts at once, so that the agent moves on. But a death shows long after its cause,
    and everything since the cause is then taken back.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._entries: list[_Entry] = []

    def clear(self) -> None:
        self._entries.clear()

    def skip(self, moment: Moment, meant: Moment | None = None) -> None:
        """Record a moment that says nothing about contacts."""
        self._entries.append(_Entry(moment, meant or moment, []))
        del self._entries[:-_MEMORY]

    def note(self, fact: Fact) -> None:
        """Add evidence to the latest moment."""
        self._knowledge.add(fact)
        if self._entries:
            self._entries[-1].facts.append(fact)

    def passed(self, moment: Moment, reward: float) -> None:
        """Record a tick in which the player went where he meant to."""
        self.skip(moment)
        if reward:
            self._happened([moment], "pays" if reward > 0 else "costs", reward)
            return
        last = self._entries[-2].moment if len(self._entries) > 1 else moment
        if not last.air and not all(thing.sure for thing in last.things):
            # Where he stood a tick ago was safe among other things than these.
            moment = moment._replace(before=moment.player[2:4])
        for thing, found in moment.touches():
            upheld = not moment.air and any(map(moment.touch, thing.inner))
            for fact in (
                self._stands(moment, thing, found, False) if upheld else [found] * thing.sure
            ):
                self.note(fact)

    def struck(self, moment: Moment, meant: Moment, reward: float) -> None:
        """Record a loss in a tick in which the player `meant` to be in the air."""
        self.skip(moment)
        self._happened([meant], "costs", reward)

    def blocked(self, moment: Moment, meant: Moment) -> None:
        """Record a tick in which something kept the player from where he `meant` to be."""
        self.skip(moment, meant)
        self._happened([meant], "blocks")

    def caught(self, moments: Sequence[Moment], kinds: Collection[str]) -> None:
        """Record that one of `kinds` took hold of the player on a jump meant to be `moments`.

        A ride can look like the jump for a while, so the moment is unknown. The deepest is
        blamed, which errs on the side of asking too much of later jumps.
        """
        only = [m._replace(things=tuple(t for t in m.things if t.kind in kinds)) for m in moments]
        self._happened([m for m in only if m.air], "carries")

    def sank(self, moment: Moment, effect: EffectName, reward: float, drop: int) -> None:
        """Record the place at which the ground gave way. That can show a tick late."""
        if self._entries and self._entries[-1].moment.is_like(moment):
            moment = self._take_back(1)
        self.skip(moment)
        self._happened([moment], effect, reward, drop)

    def fell_short(self, moment: Moment, x: int) -> None:
        """He has died here, aiming for `x`. Once may be a slip; after that, blame the aim too."""
        meant = moment._replace(player=moment.player._replace(x=x))
        counts = self._knowledge.footholds.stands.counts
        for thing, found in moment.touches() if meant != moment else ():
            if any(counts.get(stand, 0) > 1 for stand in self._stands(moment, thing, found, True)):
                for stand in self._stands(meant, thing, found, died=True):
                    self.note(stand)

    def froze(self) -> None:
        """The player has died where he stands: blame the moment at which all stopped."""
        if self._entries:
            last = self._entries[-1].moment
            ages = range(1, len(self._entries) + 1)
            age = next(
                (a for a in ages if not self._entries[-a].moment.is_like(last)), len(ages) + 1
            )
            moment = self._take_back(age - 1)
            self.skip(moment)
            self._happened([moment], "dies")

    def _take_back(self, count: int) -> Moment:
        taken, self._entries = self._entries[-count:], self._entries[:-count]
        for entry in taken:
            for fact in entry.facts:
                self._knowledge.add(fact, -1)
        return taken[0].meant

    def _happened(
        self, moments: Sequence[Moment], effect: EffectName, reward: float = 0.0, drop: int = 0
    ) -> None:
        contacts = [(m, thing, found) for m in moments for thing, found in m.touches()]
        if contacts:
            self.note(Event(tuple(found for *_, found in contacts), effect, reward, drop))
        for moment, thing, found in contacts if effect == "dies" else ():
            for stand in self._stands(moment, thing, found, died=True):
                self.note(stand)

    def _stands(self, moment: Moment, outer: Thing, found: Touch, died: bool) -> list[Stand]:
        return [
            Stand(found, thing.kind, moment.player.x - thing.x, died)
            for thing in outer.inner
            if not moment.air and thing.sure and moment.touch(thing)
        ]

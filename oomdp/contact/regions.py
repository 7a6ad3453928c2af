"""Contact rules: for each kind of object, the region in which touching it has an effect."""

from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from oomdp.contact.tally import Tally
from oomdp.contact.touch import DEEPEST, Touch, class_of
from oomdp.core.conditions import Condition, cover

EffectName = Literal["dies", "falls", "blocks", "carries", "costs", "pays"]


class Event(NamedTuple):
    """Something that happened in a tick, and the contacts of that tick: one of them did it."""

    touches: tuple[Touch, ...]
    effect: EffectName
    reward: float = 0.0
    drop: int = 0


class Verdict(NamedTuple):
    """The chance of each effect, and the reward to expect. If not `known`, they are guesses."""

    known: bool
    dies: float = 0.0
    falls: float = 0.0
    blocks: float = 0.0
    carries: float = 0.0
    costs: float = 0.0
    pays: float = 0.0


HARMLESS = Verdict(True)
# Guesses: for a contact as deep as one that had an effect, and for the same in mid-jump.
_LIKELY, _POSSIBLE = 0.9, 0.15
# Sprites are lopsided, so an effect on one side says less about the other.
_OTHER_SIDE = 0.7
_MAY_CARRY = 0.6
_A_PIXEL_MORE = 0.15
# Being carried is worth relying on only when it has worked often; this stands for unseen misses.
_MISSES = 0.1
# At the edge of a sprite the pose decides. One death there must not close the only way past, so
# this stands for unseen escapes.
_EDGE, _BAD_LUCK = 2, 1.5
_ALIBIS = 4


class Region:
    """What touching one kind has done, either on the ground or in the air.

    It assumes that going deeper never lessens an effect. So a contact is harmless if a deeper one
    was, and has an effect if a shallower one had; where both were seen, their counts give odds.
    `excused` contacts were present when another got the blame: tried, but no proof of safety.
    """

    def __init__(self) -> None:
        self.harmless: Tally[Touch] = Tally()
        self.blamed: dict[EffectName, Counter[Touch]] = {}
        self.excused: set[int] = set()
        self._alibis: dict[Touch, int] = {}
        self._conditions: dict[EffectName, list[Condition]] = {}
        self._harmless_bits: list[tuple[int, int]] | None = None

    def forget(self) -> None:
        self._alibis, self._conditions, self._harmless_bits = {}, {}, None

    def alibis(self, touch: Touch) -> int:
        """How often a contact at least this deep did nothing."""
        if touch not in self._alibis:
            if self._harmless_bits is None:
                self._harmless_bits = [(t.bits, n) for t, n in self.harmless]
            bits = touch.bits
            self._alibis[touch] = sum(n for seen, n in self._harmless_bits if not bits & ~seen)
        return self._alibis[touch]

    def conditions(self, effect: EffectName) -> list[Condition]:
        """DOORmax's generalisation of the contacts that have more often had `effect` than not."""
        if effect not in self._conditions:
            firm = [t.bits for t in self.blamed[effect] if self._count(effect, t) > self.alibis(t)]
            conditions = (Condition(bits, bits) for bits in sorted(firm))
            negatives = [t.bits for t, _ in self.harmless if not self._count(effect, t)]
            self._conditions[effect] = cover(conditions, negatives)
        return self._conditions[effect]

    def chances(self, touch: Touch) -> dict[EffectName, float] | None:
        counts = {
            effect: self._count(effect, touch)
            or any(c.matches(touch.bits) for c in self.conditions(effect))
            for effect in self.blamed
        }
        alibis = self.alibis(touch)
        excused = any(not touch.bits & ~bits for bits in self.excused)
        if not (alibis or excused or any(counts.values())):
            return None
        unseen = {"carries": _MISSES, "dies": _BAD_LUCK * (self.from_safety(touch) <= _EDGE)}
        return {e: n / (n + alibis + unseen.get(e, 0)) for e, n in counts.items() if n}

    def from_safety(self, touch: Touch) -> int:
        """How much shallower, from its nearer side, `touch` must be to be known harmless."""
        kind, air, left, right, top, bottom = touch
        for n in range(1, touch.across + 1):
            sides = (left - n, right) if left < right else (left, right - n)
            if self.alibis(Touch(kind, air, *sides, top, bottom)):
                return n
        return DEEPEST

    def _count(self, effect: EffectName, touch: Touch) -> int:
        bits = touch.bits
        return sum(n for t, n in self.blamed[effect].items() if not t.bits & ~bits)


class Regions:
    """Every kind's regions, and the blame for each event."""

    def __init__(self) -> None:
        self.events: Tally[Event] = Tally()
        self.regions: dict[tuple[str, bool], Region] = defaultdict(Region)
        self._amounts: dict[tuple[str, EffectName], tuple[float, int]] = {}
        self._verdicts: dict[Touch, Verdict] = {}
        self._effects: dict[str, dict[tuple[EffectName, bool], list[Touch]]] = {}
        self._stale = False

    def add(self, fact: Touch | Event, times: int = 1) -> bool:
        """Count a harmless touch or an event. True if a verdict may have changed."""
        if isinstance(fact, Event):
            changed = self.events.add(fact, times)
        else:
            region = self.regions[fact.kind, fact.air]
            if changed := region.harmless.add(fact, times):
                region.forget()
        self._stale |= changed
        return changed

    def acquit(self) -> bool:
        """Forget deaths whose contacts have since proved harmless: something else did it.

        Kept, one counts against every deeper contact, and can close the only way on.
        """
        doubtful = [
            (event, n)
            for event, n in self.events.counts.items()
            if event.effect == "dies"
            and all(self.regions[t.kind, t.air].alibis(t) >= _ALIBIS * n for t in event.touches)
        ]
        for event, n in doubtful:
            self.add(event, -n)
        return bool(doubtful)

    def _is_known_harmless(self, touch: Touch) -> bool:
        region = self.regions.get((touch.kind, touch.air))
        return region is not None and region.alibis(touch) > 0

    def verdict(self, touch: Touch) -> Verdict:
        self.settle()
        if touch not in self._verdicts:
            region = self.regions.get((touch.kind, touch.air))
            chances = region.chances(touch) if region else None
            known, found = chances is not None, self._guess(touch) if chances is None else chances
            for effect in ("costs", "pays"):
                if effect in found:
                    found[effect] *= self.amount(touch.kind, effect)[0]
            verdict = Verdict(known, **found)
            self._verdicts[touch] = HARMLESS if verdict == HARMLESS else verdict
        return self._verdicts[touch]

    def amount(self, kind: str, effect: EffectName) -> tuple[float, int]:
        """The mean reward and drop of an effect: the kind's, or else its class's."""
        self.settle()
        return self._amounts.get((kind, effect)) or self._amounts.get(
            (class_of(kind), effect), (0, 0)
        )

    def prize(self, kind: str, verdict: Verdict) -> float:
        """What a thing of `kind` pays, if `verdict` says that it more likely will than not."""
        worth = self.amount(kind, "pays")[0]
        return worth if verdict.pays > worth / 2 else 0.0

    def carries(self, kind: str) -> bool:
        return ("carries", True) in self.effects(kind)

    def effects(self, kind: str) -> dict[tuple[EffectName, bool], list[Touch]]:
        """The contacts that firmly had each effect, by effect and posture."""
        self.settle()
        if kind in self._effects:
            return self._effects[kind]
        found = self._effects[kind] = {}
        for air in (False, True):
            region = self.regions.get((kind, air)) or Region()
            for effect, touches in region.blamed.items():
                conditions = region.conditions(effect)
                if firm := [t for t in touches if any(c.matches(t.bits) for c in conditions)]:
                    found[effect, air] = firm
        return found

    def settle(self) -> None:
        """Blame every event afresh: an object that has since proved harmless is let off."""
        if not self._stale:
            return
        self._stale, self._verdicts, self._effects = False, {}, {}
        form: Counter[tuple[str, EffectName]] = Counter()
        for event, _ in self.events:
            form[self._culprit(event, Counter()).kind, event.effect] += 1
        blamed: dict[tuple[str, bool], dict[EffectName, Counter[Touch]]] = defaultdict(dict)
        amounts: dict[tuple[str, EffectName], list[tuple[Event, int]]] = defaultdict(list)
        for region in self.regions.values():
            region.excused.clear()
        for event, n in self.events:
            touch = self._culprit(event, form)
            for other in event.touches:
                if other.kind != touch.kind and event.effect != "dies":
                    self.regions[other.kind, other.air].excused.add(other.bits)
            blamed[touch.kind, touch.air].setdefault(event.effect, Counter())[touch] += n
            for name in {touch.kind, class_of(touch.kind)}:
                amounts[name, event.effect].append((event, n))
        for key, region in self.regions.items():
            if region.blamed != blamed[key]:
                region.blamed = blamed[key]
                region.forget()
        self._amounts = {
            key: (
                sum(e.reward * n for e, n in events) / sum(n for _, n in events),
                max(events, key=lambda pair: pair[1])[0].drop,
            )
            for key, events in amounts.items()
        }

    def _culprit(self, event: Event, form: Counter[tuple[str, EffectName]]) -> Touch:
        def suspicion(touch: Touch) -> float:
            alibis = self.regions[touch.kind, touch.air].alibis(touch)
            depth = (1 + touch.across) * (1 + touch.down)
            return (1 + form[touch.kind, event.effect]) * depth / (1 + alibis) ** 2

        return max(event.touches, key=suspicion)

    def _guess(self, touch: Touch) -> dict[EffectName, float]:
        """Effects seen of this kind, or else of its class, scaled by how near `touch` comes."""
        effects = self.effects(touch.kind)
        for kind in sorted({k for k, _ in self.regions if class_of(k) == class_of(touch.kind)}):
            effects = effects or self.effects(kind)
        mirrored = self._is_known_harmless(touch._replace(left=touch.right, right=touch.left))
        guesses: dict[EffectName, float] = {}
        for (effect, air), touches in effects.items():
            near = min(1.0, touch.across / max(1, min(t.across for t in touches)))
            if air:
                near *= min(1.0, touch.down / max(1, min(t.down for t in touches)))
            chance = (_POSSIBLE if touch.air and not air else _LIKELY) * near**2
            if all((t.left - t.right) * (touch.left - touch.right) < 0 for t in touches):
                chance *= _OTHER_SIDE
            if effect != "pays":
                chance = min(
                    chance, _A_PIXEL_MORE * self.regions.get(touch[:2], Region()).from_safety(touch)
                )
            if effect == "carries":
                chance = _MAY_CARRY * (air == touch.air and near == 1)
            guesses[effect] = max(guesses.get(effect, 0), chance * (0.1 if mirrored else 1))
        return guesses

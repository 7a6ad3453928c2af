"""Turning play into advantages."""

import msgspec
import numpy as np
from msgspec.structs import replace

from oomdp.core.domain import Domain
from oomdp.core.transition import Transition
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.rulebook import Advantage, Button
from oomdp.values.experience import CUT, DIED, ENDED, GOES_ON, LAST_BIN, Experience
from oomdp.values.features import column_order, feature_names, features, width_for
from oomdp.values.fitting import Part, improved
from oomdp.values.policy import pressing
from oomdp.values.terms import Range
from oomdp.values.turns import Turns

_ACROSS: tuple[tuple[Button, ...], ...] = (), ("left",), ("right",)
_DOWN: tuple[tuple[Button, ...], ...] = (), ("up",), ("down",)
_WAYS = (*_ACROSS[1:], *_DOWN[1:])
# The presses that an advantage may be of, whether each must be alone, and its odds of being tried.
_GROUPS: tuple[tuple[tuple[Button, ...], bool, int], ...] = (
    *((way, False, 6) for way in _WAYS),
    (("fire",), False, 9),
    *(((*down, *across), True, 1) for across in _ACROSS for down in _DOWN),
    *(((*way, "fire"), False, 1) for way in _WAYS),
)
# With less of the play than this, advantages are fitted only in their own turns.
_FITTED_SHARE = 0.2


class Values(msgspec.Struct, forbid_unknown_fields=True):
    """The `parts` of an action's value, all that they are fitted to, and how they have played.

    They were last `fitted` after so many ticks. Their columns follow the order of `classes`, so
    that the order of a profile's classes makes no difference.
    """

    experience: Experience = msgspec.field(default_factory=Experience)
    turns: Turns = msgspec.field(default_factory=Turns)
    parts: list[Part] = []
    fitted: int = 0
    classes: tuple[str, ...] = ()

    def check(self, domain: Domain) -> None:
        """Raise ValueError for what compiled code would index out of bounds with."""
        self.experience.check(len(domain.actions))
        if missing := sorted(set(self.classes) - set(domain.classes)):
            raise ValueError(f"the values name the class {missing[0][:40]!r}, which the game lacks")
        width = width_for(len(self.classes))
        for part in self.parts:
            sound = (0 <= c < width and 0 < a <= b <= LAST_BIN for c, a, b in part.terms)
            if not (0 <= part.group <= len(_GROUPS) and all(sound)):
                raise ValueError("a part of the values has no such press or feature")

    def learn(self, domain: Domain, scene: Scene, transition: Transition) -> None:
        """`scene` is the one that the transition starts from."""
        turns, died = self.turns, any(tick.died for tick in transition.ticks)
        for tick in transition.ticks:
            turns.add(tick.reward, tick.died, bool(self.parts))
        end = GOES_ON
        if died:
            end = DIED
        elif transition.ended:
            end = ENDED
        elif transition.truncated:
            end = CUT
        self.classes += tuple(cls for cls in domain.classes if cls not in self.classes)
        row = features(scene, len(self.classes))[column_order(domain.classes, self.classes)]
        full = self.experience.add(row, transition.action, transition.reward, end)
        if full and (turns.greedy or turns.share > _FITTED_SHARE):
            rows = [pressing(domain, press, alone) for press, alone, _ in _GROUPS]
            groups = np.array([[False] * len(domain.actions), *rows])
            odds = np.array([0, *(odds for *_, odds in _GROUPS)]) * groups.std(axis=1).astype(bool)
            if odds.any():
                rng = np.random.default_rng(turns.ticks)
                self.parts = improved(
                    self.parts, self.experience.batch(len(row)), groups, odds, rng
                )
                self.fitted = turns.ticks

    def advantages(self) -> tuple[Advantage, ...]:
        """The parts that tell actions apart, the most useful first."""
        names = feature_names(self.classes)
        merged: dict[object, Advantage] = {}
        for entry in (self._entry(part, names) for part in self.parts if part.group):
            old = merged.get(key := (entry.press, entry.alone, entry.when))
            merged[key] = replace(entry, worth=round(entry.worth + (old.worth if old else 0), 3))
        return tuple(entry for entry in merged.values() if entry.worth)

    def _entry(self, part: Part, names: list[str]) -> Advantage:
        ranges: dict[int, Range] = {}
        for term in part.terms:
            new = self.experience.range_of(*term)
            old = ranges.get(new.column, new)
            ranges[new.column] = Range(new.column, max(old.low, new.low), min(old.high, new.high))
        press, alone, _ = _GROUPS[part.group - 1]
        when = tuple(each.text(names) for _, each in sorted(ranges.items()))
        return Advantage(press=press, alone=alone, when=when, worth=part.worth, count=part.steps)

"""The value learner: it stores play, fits rules to it, and gives them as advantages."""

from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from oomdp.config.values import ValuesConfig
from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.core.transition import Transition
from oomdp.dynamics.rulebook import Advantage
from oomdp.dynamics.rulebook.common import Button
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.advantages import actions_pressing
from oomdp.values.features import column_order, feature_names, features, kinds, width_for
from oomdp.values.fitting import NO_ACTIONS, ValueRule, improved_rules
from oomdp.values.replay import CUT, DIED, ENDED, GOES_ON, LAST_BIN, ReplayBuffer
from oomdp.values.terms import FeatureTest


class _ActionGroup(NamedTuple):
    """An advantage's `press` and `alone`, with the `odds` that a new rule is grown for them."""

    press: tuple[Button, ...]
    alone: bool
    odds: int


_ACROSS: tuple[tuple[Button, ...], ...] = (), ("left",), ("right",)
_DOWN: tuple[tuple[Button, ...], ...] = (), ("up",), ("down",)
_DIRECTIONS = (*_ACROSS[1:], *_DOWN[1:])
# A rule's group is 1 + its index here, so stored rules depend on this order.
_GROUPS = (
    *(_ActionGroup(direction, False, 6) for direction in _DIRECTIONS),
    _ActionGroup(("fire",), False, 9),
    *(_ActionGroup((*down, *across), True, 1) for across in _ACROSS for down in _DOWN),
    *(_ActionGroup((*direction, "fire"), False, 1) for direction in _DIRECTIONS),
)


class ValueLearner(msgspec.Struct, forbid_unknown_fields=True):
    """The `rules` whose sum is an action's value, and the `replay` that they are fitted to.

    Attributes:
        fitted: The ticks that had been played at the last fit.
        classes: The order of the classes' columns. It is kept here, so that the order of a
            profile's classes makes no difference.
    """

    replay: ReplayBuffer = msgspec.field(default_factory=ReplayBuffer, name="experience")
    rules: list[ValueRule] = msgspec.field(default_factory=list, name="parts")
    fitted: int = 0
    classes: tuple[str, ...] = ()

    def store(
        self, domain: Domain, scene: SteeredScene, transition: Transition, config: ValuesConfig
    ) -> bool:
        """Add a transition that starts from `scene`. True if enough is new to fit again."""
        self.classes += tuple(cls for cls in domain.classes if cls not in self.classes)
        order = column_order(domain.classes, self.classes, len(domain.relations))
        row = features(scene, len(self.classes), domain.relations)[order]
        action, reward, end = transition.action, transition.reward, _end_of(transition)
        return self.replay.add(row, self._kinds(domain), action, reward, end, config.replay_steps)

    def fit(self, domain: Domain, ticks: int, config: ValuesConfig) -> None:
        """Improve `rules` by one round. `ticks` have been played, which also seeds the round."""
        members = [actions_pressing(domain, group.press, group.alone) for group in _GROUPS]
        groups = np.array([[False] * len(domain.actions), *members])
        # A group that has all the actions, or none, cannot tell them apart.
        odds = np.where(groups.std(axis=1) > 0, [0, *(group.odds for group in _GROUPS)], 0)
        if odds.any():
            batch, rng = self.replay.batch(self._kinds(domain)), np.random.default_rng(ticks)
            self.rules = improved_rules(self.rules, batch, groups, odds, config, rng)
            self.fitted = ticks

    def advantages(self, domain: Domain) -> tuple[Advantage, ...]:
        """The rules that tell actions apart, the most useful first. Equal ones are added up."""
        names, column_kinds = feature_names(self.classes, domain.relations), self._kinds(domain)
        merged: dict[object, Advantage] = {}
        for rule in self.rules:
            if rule.group != NO_ACTIONS:
                new = self._advantage(rule, names, column_kinds)
                key = new.press, new.alone, new.when
                earlier = merged[key].value if key in merged else 0
                merged[key] = replace(new, value=round(new.value + earlier, 3))
        return tuple(advantage for advantage in merged.values() if advantage.value)

    def check(self, domain: Domain) -> None:
        """Raise ValueError for anything that would make compiled code index out of bounds."""
        self.replay.check(len(domain.actions), len(domain.relations))
        if missing := sorted(set(self.classes) - set(domain.classes)):
            raise ValueError(f"the values name the class {missing[0][:40]!r}, which the game lacks")
        width = len(self._kinds(domain))
        for rule in self.rules:
            sound = (0 <= at < width and 0 < a <= b <= LAST_BIN for at, a, b in rule.tests)
            if not (0 <= rule.group <= len(_GROUPS) and all(sound)):
                raise ValueError("a rule of the values has no such press or feature")

    def _kinds(self, domain: Domain) -> Array:
        relations = len(domain.relations)
        return kinds(width_for(len(self.classes), relations), relations)

    def _advantage(self, rule: ValueRule, names: list[str], column_kinds: Array) -> Advantage:
        by_column: dict[int, FeatureTest] = {}
        for test in rule.tests:
            new = self.replay.test_of(column_kinds, *test)
            old = by_column.get(new.column, new)
            by_column[new.column] = new._replace(
                low=max(old.low, new.low), high=min(old.high, new.high)
            )
        press, alone, _ = _GROUPS[rule.group - 1]
        when = tuple(test.text(names) for test in sorted(by_column.values()))
        return Advantage(press=press, alone=alone, when=when, value=rule.extra, count=rule.support)


def _end_of(transition: Transition) -> int:
    if any(tick.died for tick in transition.ticks):
        return DIED
    if transition.ended:
        return ENDED
    return CUT if transition.truncated else GOES_ON

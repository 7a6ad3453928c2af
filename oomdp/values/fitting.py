"""One round of fitted Q-iteration: refit the rules, grow new ones, and prune the least useful."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oomdp.config.values import ValuesConfig
from oomdp.core.jit import Array
from oomdp.values import boosting
from oomdp.values.replay import DIED, IS_LABEL, LAST_BIN, ReplayBatch

# A scene's value is this share of its best action's, and for the rest that of the action taken.
# The best alone is often one that was seldom tried there, and the values then run away.
_GREEDY_SHARE = 0.5
# A reward counts as the square root of its size in usual rewards, up to this.
_LARGEST_REWARD = 4.0
_BACKUPS = 4
_NEW_RULES = 24
_MAX_STATE_RULES = 200
# In variances of the error: how much of it a test must account for, and how much a rule.
_TEST_PRICE = 2.0
_RULE_PRICE = 1.0
# A new rule is grown on about this many steps, and this share of the features.
_SAMPLED_STEPS = 12_000
_SAMPLED_SHARE = 0.6
# A feature is left out if it has one value in all but this share of every so many steps.
_LEAST_VARYING_SHARE = 0.01
_VARIETY_STRIDE = 7
NO_ACTIONS = 0


class ValueRule(NamedTuple):
    """Where all its `tests` pass, it adds `base` to every action, and `extra` to a `group` of them.

    A test is a column, with its first and last bin. A rule of the group `NO_ACTIONS` only says how
    good a scene is. `support` is the number of steps at which it held.
    """

    tests: tuple[tuple[int, int, int], ...]
    group: int
    base: float = 0.0
    extra: float = 0.0
    support: int = 0


@dataclass
class _RuleInFit:
    """A rule with the `steps` at which it holds, and the squared error that it accounts for."""

    tests: tuple[tuple[int, int, int], ...]
    group: int
    base: float
    extra: float
    steps: Array
    gain: float = 0.0


def improved_rules(
    rules: Sequence[ValueRule],
    batch: ReplayBatch,
    groups: Array,
    odds: Array,
    config: ValuesConfig,
    rng: np.random.Generator,
) -> list[ValueRule]:
    """`rules` after one round. The first has no test, and the rest are the most useful first.

    `groups` is (group, action), and says which actions each has. Every second new rule is for a
    group, which is drawn with these `odds`.
    """
    fit = _Fit(batch, groups, config)
    fitted = [fit.prepare(rule) for rule in rules or [ValueRule((), NO_ACTIONS)]]
    for _ in range(_BACKUPS):
        errors = fit.errors(fitted)
        fit.sweep(fitted, errors)
    variance = float(errors.var()) + 1e-9
    for number in range(_NEW_RULES):
        group = int(rng.choice(len(groups), p=odds / odds.sum())) if number % 2 else NO_ACTIONS
        fitted.append(fit.prepare(fit.grow(group, errors, _TEST_PRICE * variance, rng)))
        fit.sweep(fitted[-1:], errors)
    fit.sweep(fitted * 2, errors)
    useful = [rule for rule in fitted[1:] if rule.gain > _RULE_PRICE * variance]
    useful.sort(key=lambda rule: -rule.gain)
    of_states = [rule for rule in useful if rule.group == NO_ACTIONS][:_MAX_STATE_RULES]
    of_actions = [rule for rule in useful if rule.group != NO_ACTIONS][: config.max_advantages]
    kept = fitted[0], *of_states, *of_actions
    return [
        ValueRule(rule.tests, rule.group, rule.base, rule.extra, len(rule.steps)) for rule in kept
    ]


def _shaped_rewards(batch: ReplayBatch, config: ValuesConfig) -> Array:
    """Each step's reward in usual rewards, with the cost of a life and the novelty bonus."""
    sizes = np.abs(batch.rewards)
    usual = np.median(sizes[sizes > 0]) if sizes.any() else 1
    rewards = np.sign(batch.rewards) * np.minimum(np.sqrt(sizes / usual), _LARGEST_REWARD)
    rewards[batch.ends == DIED] -= config.life_cost
    x_bins, y_bins = batch.bins[:2]
    places = x_bins.astype(int) // 3 * LAST_BIN + y_bins // 2
    rewards[:-1] += config.novelty_bonus / np.sqrt(np.bincount(places)[places[1:]])
    return np.asarray(rewards)


class _Fit:
    """What all the rules of one round are fitted to."""

    def __init__(self, batch: ReplayBatch, groups: Array, config: ValuesConfig) -> None:
        self._batch, self._config = batch, config
        self._groups = groups.astype(np.float32)
        # (group, step): whether the action taken was one of the group's.
        self._pressed = np.ascontiguousarray(self._groups[:, batch.actions])
        self._rewards = _shaped_rewards(batch, config)
        self._is_label = IS_LABEL[batch.kinds]
        sample = batch.bins[:, ::_VARIETY_STRIDE]
        self._columns = np.flatnonzero(
            (sample != sample[:, :1]).mean(axis=1) > _LEAST_VARYING_SHARE
        )

    def prepare(self, rule: ValueRule) -> _RuleInFit:
        tests = np.array(list(rule.tests), boosting.BIN_TEST)
        steps = boosting.steps_passing(self._batch.bins, tests)
        return _RuleInFit(rule.tests, rule.group, rule.base, rule.extra, steps)

    def errors(self, rules: Sequence[_RuleInFit]) -> Array:
        """One backup: each step's λ-return under `rules`, less their value of its action."""
        actions, config = self._batch.actions, self._config
        values, extras = np.zeros(len(actions), np.float32), np.zeros_like(self._pressed)
        for rule in rules:
            boosting.add_rule(rule.steps, rule.base, rule.extra, values, extras[rule.group])
        advantages = self._groups.T @ extras
        taken = advantages[actions, np.arange(len(actions))]
        onward = values + _GREEDY_SHARE * advantages.max(axis=0) + (1 - _GREEDY_SHARE) * taken
        return boosting.return_errors(
            values + taken,
            onward,
            self._rewards,
            self._batch.ends,
            config.discount,
            config.trace_decay,
        )

    def sweep(self, rules: Sequence[_RuleInFit], errors: Array) -> None:
        """Refit each rule in turn. It changes the rules and `errors`."""
        rate = self._config.learning_rate
        for rule in rules:
            ridge = self._config.ridge * (2 if rule.group == NO_ACTIONS else 1)
            rule.base, rule.extra, rule.gain = boosting.refit_rule(
                rule.steps, self._pressed[rule.group], errors, rule.base, rule.extra, ridge, rate
            )

    def grow(self, group: int, errors: Array, price: float, rng: np.random.Generator) -> ValueRule:
        """A new rule for a group, with weights of 0."""
        steps = np.flatnonzero(rng.random(len(errors)) * len(errors) < _SAMPLED_STEPS)
        pressed = self._pressed[group, steps]
        regressor = np.ones_like(pressed) if group == NO_ACTIONS else pressed - pressed.mean()
        tests = boosting.grow_rule(
            bins=self._batch.bins,
            columns=self._columns[rng.random(len(self._columns)) < _SAMPLED_SHARE],
            is_label=self._is_label,
            steps=steps.astype(np.uint32),
            gradients=errors[steps] * regressor,
            curvatures=regressor**2,
            max_tests=self._config.max_terms,
            ridge=self._config.ridge,
            price=price,
        )
        return ValueRule(tuple(tests.tolist()), group)

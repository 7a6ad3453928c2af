"""Fitted Q-iteration, with the value of an action as a sum of rules that are grown and pruned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.values import boosting
from oomdp.values.experience import DIED, LABELS, LAST_BIN, Batch
from oomdp.values.features import kinds

_DISCOUNT, _TRACE = 0.975, 0.8
# A scene is worth this share of its best action's value, and for the rest that of the one taken.
# The best alone is often one that was seldom tried there, and the values then run away.
_GREED = 0.5
# In units of the usual reward. A reward counts as the square root of its size.
_LIFE, _MOST_REWARD = 1.5, 4.0
# Being in a place is worth this, over the square root of the steps spent there.
_NOVELTY = 0.15
_RIDGE_STEPS, _RATE, _SWEEPS = 150.0, 0.5, 4
_NEW_RULES, _VALUE_RULES, _ADVANTAGE_RULES = 24, 200, 150
# In variances of the error: what a term must account for, and a rule.
_TERM_PRICE, _RULE_PRICE = 2.0, 1.0
_SAMPLED_STEPS, _SAMPLED_SHARE = 12_000, 0.6


class Part(NamedTuple):
    """Where all its `terms` hold it adds `base`, and `worth` more for the actions of its `group`.

    Group 0 has no action, so such a part only says how good a scene is. It held at `steps`.
    """

    terms: tuple[tuple[int, int, int], ...]
    group: int
    base: float = 0.0
    worth: float = 0.0
    steps: int = 0


@dataclass
class _Rule:
    part: Part
    steps: Array
    weights: Array
    use: float = 0.0


def improved(
    parts: Sequence[Part], batch: Batch, groups: Array, odds: Array, rng: np.random.Generator
) -> list[Part]:
    """`parts` after a few backups, with new ones added and the least useful dropped.

    `groups` is (group, action), and says which actions each has. A new advantage is sought for a
    group with these `odds`.
    """
    fit = _Fit(batch, groups)
    rules = [fit.rule(part) for part in parts or [Part((), 0)]]
    for _ in range(_SWEEPS):
        errors = fit.errors(rules)
        fit.sweep(rules, errors)
    variance = float(errors.var()) + 1e-9
    for number in range(_NEW_RULES):
        group = int(rng.choice(len(groups), p=odds / odds.sum())) if number % 2 else 0
        rules.append(fit.rule(fit.new_part(group, errors, _TERM_PRICE * variance, rng)))
        fit.sweep(rules[-1:], errors)
    fit.sweep(rules * 2, errors)
    useful = sorted((r for r in rules[1:] if r.use > _RULE_PRICE * variance), key=lambda r: -r.use)
    kept = [rules[0], *[r for r in useful if not r.part.group][:_VALUE_RULES]]
    kept += [r for r in useful if r.part.group][:_ADVANTAGE_RULES]
    return [Part(*r.part[:2], r.weights.item(0), r.weights.item(1), len(r.steps)) for r in kept]


class _Fit:
    def __init__(self, batch: Batch, groups: Array) -> None:
        self._batch, self._groups = batch, groups.astype(np.float32)
        self._pressed = np.ascontiguousarray(self._groups[:, batch.actions])
        sizes = np.abs(batch.rewards)
        unit = np.median(sizes[sizes > 0]) if sizes.any() else 1
        gains = np.sign(batch.rewards) * np.minimum(np.sqrt(sizes / unit), _MOST_REWARD)
        self._rewards = gains - _LIFE * (batch.ends == DIED)
        places = batch.bins[0].astype(int) // 3 * LAST_BIN + batch.bins[1] // 2
        self._rewards[:-1] += _NOVELTY / np.sqrt(np.bincount(places)[places[1:]])
        some = batch.bins[:, ::7]
        self._columns = np.flatnonzero((some != some[:, :1]).mean(axis=1) > 0.01)

    def rule(self, part: Part) -> _Rule:
        steps = boosting.members(self._batch.bins, np.array(part.terms, np.int64).reshape(-1, 3))
        return _Rule(part, steps, np.array([part.base, part.worth]))

    def errors(self, rules: Sequence[_Rule]) -> Array:
        actions, ends = self._batch.actions, self._batch.ends
        values, worths = np.zeros(len(actions), np.float32), np.zeros_like(self._pressed)
        for rule in rules:
            boosting.add(rule.steps, rule.weights, values, worths[rule.part.group])
        advantages = self._groups.T @ worths
        taken = advantages[actions, np.arange(len(actions))]
        onward = values + _GREED * advantages.max(axis=0) + (1 - _GREED) * taken
        return boosting.errors_of(values + taken, onward, self._rewards, ends, _DISCOUNT, _TRACE)

    def sweep(self, rules: Sequence[_Rule], errors: Array) -> None:
        for rule in rules:
            pressed = self._pressed[rule.part.group]
            ridge = _RIDGE_STEPS * (1 if rule.part.group else 2)
            rule.use = boosting.refit(rule.steps, pressed, rule.weights, errors, ridge, _RATE)

    def new_part(self, group: int, errors: Array, price: float, rng: np.random.Generator) -> Part:
        steps = np.flatnonzero(rng.random(len(errors)) * len(errors) < _SAMPLED_STEPS)
        pressed = self._pressed[group, steps]
        signs = pressed - pressed.mean() if group else np.ones_like(pressed)
        sums = np.column_stack([errors[steps] * signs, signs**2])
        columns = self._columns[rng.random(len(self._columns)) < _SAMPLED_SHARE]
        bins, steps = self._batch.bins, steps.astype(np.uint32)
        terms = boosting.grow(
            bins, columns, LABELS[kinds(len(bins))], steps, sums, _RIDGE_STEPS, price
        )
        return Part(tuple((a, b, c) for a, b, c in terms.tolist()), group)

"""Which terms are behind the values: in one scene, and over all the play that was stored."""

from typing import NamedTuple, get_args

import numpy as np

from oomdp.core.domain import Domain
from oomdp.dynamics.rulebook.common import Button
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.wording import sentence
from oomdp.values.action_values import ActionValues
from oomdp.values.advantages import actions_pressing
from oomdp.values.learner import ValueLearner
from oomdp.values.wording import term_words

_SHOWN_TERMS = 20
_SAMPLED_STEPS = 1000
_DRAWS = 64


class ActionValue(NamedTuple):
    """These `actions` have the same `value`, in usual rewards.

    `advantages` are those that add to it, the weightiest first. `terms` are the network's terms
    that do most to set these actions apart, each with how much it favours them over the rest.
    """

    actions: list[str]
    value: float
    advantages: list[str]
    terms: list[tuple[str, float]]


def explained_values(values: ActionValues, scene: SteeredScene) -> list[ActionValue]:
    """Every action's value in a scene, best first."""
    totals, domain = values.values(scene), values.domain
    found: dict[object, ActionValue] = {}
    reasons = zip(_advantages_behind(values, scene), _terms_behind(values, scene))
    for name, total, (advantages, terms) in zip(domain.actions, totals.tolist(), reasons):
        new = ActionValue([], round(total, 3), advantages, terms)
        found.setdefault((total, *advantages, *terms), new).actions.append(name)
    return sorted(found.values(), key=lambda each: -each.value)


def _advantages_behind(values: ActionValues, scene: SteeredScene) -> list[list[str]]:
    table, domain = values.table, values.domain
    if table is None:
        return [[] for _ in domain.actions]
    found = []
    for column in np.where(table.holding(scene)[:, None], table.contributions, 0).T:
        weightiest = sorted(np.flatnonzero(column).tolist(), key=lambda i: -abs(column[i]))
        found.append([sentence(table.advantages[i], domain.player) for i in weightiest])
    return found


def _terms_behind(values: ActionValues, scene: SteeredScene) -> list[list[tuple[str, float]]]:
    function, domain = values.function, values.domain
    if function is None:
        return [[] for _ in domain.actions]
    terms = function.vocabulary.pred(domain, scene)
    words = [term_words(function.vocabulary, term, domain) for term in terms]
    rng, found = np.random.default_rng(0), []
    influences = np.mean([function.influences(terms, rng) for _ in range(_DRAWS)], axis=0)
    for column in influences.T:
        weightiest = np.argsort(-abs(column), kind="stable")[:_SHOWN_TERMS]
        found.append([(words[i], round(float(column[i]), 3)) for i in weightiest])
    return found


def weightiest_terms(learner: ValueLearner, domain: Domain) -> list[str]:
    """A line for each of the terms that have done most to favour a button, in the stored play."""
    function, replay = learner.function, learner.replay
    steps = replay.spread_steps(_SAMPLED_STEPS)
    contrasts = {}
    for button in get_args(Button):
        pressing = np.array(actions_pressing(domain, [button], alone=False))
        if 0 < pressing.sum() < len(pressing):
            contrasts[button] = pressing / pressing.sum() - ~pressing / (~pressing).sum()
    by_button = np.reshape(list(contrasts.values()), (len(contrasts), len(domain.actions))).T
    totals = np.zeros((len(function.vocabulary.keys), len(contrasts)))
    counts = np.zeros(len(totals), int)
    rng = np.random.default_rng(0)
    for step in steps:
        terms = step["terms"][: step["count"]]
        totals[terms] += function.influences(terms, rng) @ by_button
        counts[terms] += 1
    # A term that always holds is only a bias, and one that seldom does is known too roughly.
    shares = counts / max(len(steps), 1)
    weights = abs(totals) * ((1 - shares) / np.sqrt(counts + 1))[:, None]
    lines = []
    for at in np.argsort(-weights, axis=None, kind="stable")[:_SHOWN_TERMS]:
        term, column = divmod(int(at), len(contrasts))
        if not weights[term, column]:
            break
        mean, share = totals[term, column] / counts[term], shares[term]
        verdict = f"{'better' if mean > 0 else 'worse'} by {abs(mean):.2g} on average"
        lines.append(
            f"if {term_words(function.vocabulary, term, domain)}: "
            f"pressing {list(contrasts)[column]} is {verdict} (true in {share:.1%} of steps)"
        )
    return lines

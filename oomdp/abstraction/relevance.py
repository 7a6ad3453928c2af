"""Which terms matter, which do not, and of which the samples cannot tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oomdp.abstraction.effect_tree import EffectTree
from oomdp.abstraction.questions import Table
from oomdp.core.domain import Attribute, Domain

ENOUGH = 100
"""Samples of every action, before anything is said not to matter."""
_OFTEN, _WITH_EACH_ACTION = 10, 3


class Verdicts(NamedTuple):
    """`direct` is what the outputs' own tree asks about, and `indirect` what only later ones do."""

    direct: list[str]
    indirect: list[str]
    irrelevant: list[str]
    untold: list[str]


class Relevance(NamedTuple):
    """Verdicts on `terms`, and on their `sources`: the classes and attributes that they are about.

    `scarce` has the actions with too few samples, and how many each has. `unexplained` says that
    the samples show nothing on which the outputs depend, though the action does not settle them.
    """

    terms: Verdicts
    sources: Verdicts
    samples: int
    scarce: dict[str, int]
    unexplained: bool


def judge(table: Table, trees: Sequence[EffectTree], domain: Domain) -> Relevance:
    """To be called irrelevant, a thing must have had its chance to matter, under every action."""
    questions, sizes = table.questions, list(map(len, table.answers))
    in_sight = [
        sum(
            all(not isinstance(o, Attribute) or s.state.first(o.cls) for o in trees[0].outputs)
            for s in own
        )
        for own in table.samples
    ]
    scarce = {name: n for name, n in zip(domain.actions, in_sight) if n < ENOUGH}
    ways = [tuple(w.change for w in leaf) for own in trees[0].ways for leaf in own.values()]
    settled = all(len(leaf) == 1 for leaf in ways) and len(set(ways)) > 1
    unexplained = not (trees[0].asked or settled)
    held = np.array([x.sum(axis=0) for x in table.answers])
    varied = np.minimum(held, np.array(sizes)[:, None] - held)
    tried = {
        source: not (scarce or unexplained)
        and varied[:, own].max(axis=1).min() >= _WITH_EACH_ACTION
        for source in dict.fromkeys(q.source for q in questions)
        if (own := [i for i, q in enumerate(questions) if q.source == source])
    }
    often = varied.sum(axis=0) >= _OFTEN
    told = {q.name: tried[q.source] and often[i] for i, q in enumerate(questions)}
    sources = _sorted(tried, [{q.source for q in tree.asked} for tree in trees])
    places = {q.reads[0] for q in trees[0].asked if q.value is not None} - set(trees[0].outputs)
    for name in sorted(map(str, places)):
        sources = Verdicts(*([other for other in names if other != name] for names in sources))
        sources.direct.append(name)
    return Relevance(
        _sorted(told, [{q.name for q in tree.asked} for tree in trees]),
        sources,
        sum(sizes),
        scarce,
        unexplained,
    )


def _sorted(told: dict[str, bool], asked: Sequence[set[str]]) -> Verdicts:
    verdicts = Verdicts([], [], [], [])
    for name, sure in told.items():
        if name in asked[0]:
            verdicts.direct.append(name)
        elif any(name in each for each in asked):
            verdicts.indirect.append(name)
        else:
            (verdicts.irrelevant if sure else verdicts.untold).append(name)
    return verdicts

"""Which terms matter, which do not, and for which the samples are too few to tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oomdp.abstraction.effect_tree import EffectTree
from oomdp.abstraction.questions import Table
from oomdp.core.domain import Attribute, Domain

ENOUGH = 100
"""The samples that every action needs before anything is called irrelevant."""
# To be called irrelevant, a term must have had its rarer value this many times in all.
_MIN_VARIATION = 10
# A source must have a term that had its rarer value this many times under each action.
_MIN_VARIATION_PER_ACTION = 3


class Verdicts(NamedTuple):
    """Names, sorted by their relevance to the outputs.

    Attributes:
        direct: The outputs' own tree tests these.
        indirect: Only a later tree tests these.
        irrelevant: No tree tests these, though they varied often enough.
        untold: No tree tests these, but there are too few samples to tell.
    """

    direct: list[str]
    indirect: list[str]
    irrelevant: list[str]
    untold: list[str]


class Relevance(NamedTuple):
    """What matters to an abstraction's outputs.

    Attributes:
        terms: The verdicts on terms.
        sources: The verdicts on the classes and attributes that terms are about.
        samples: The number of samples used.
        scarce: The actions that have too few samples, and how many each has.
        unexplained: Whether neither the action nor any term explains the outputs.
    """

    terms: Verdicts
    sources: Verdicts
    samples: int
    scarce: dict[str, int]
    unexplained: bool


def judge(table: Table, trees: Sequence[EffectTree], domain: Domain) -> Relevance:
    """The verdicts. Something is irrelevant only if it has varied under every action."""
    scarce = _scarce_actions(table, trees[0], domain)
    unexplained = not _explains_outputs(trees[0])
    sizes = [len(x) for x in table.answers]
    true_counts = np.array([x.sum(axis=0) for x in table.answers])
    # For each action and question, how many samples gave the rarer answer.
    variation = np.minimum(true_counts, np.array(sizes)[:, None] - true_counts)

    source_was_tested = {}
    for source in dict.fromkeys(q.source for q in table.questions):
        columns = [i for i, q in enumerate(table.questions) if q.source == source]
        varied = variation[:, columns].max(axis=1).min() >= _MIN_VARIATION_PER_ACTION
        source_was_tested[source] = varied and not scarce and not unexplained
    term_was_tested = {
        q.name: source_was_tested[q.source] and total >= _MIN_VARIATION
        for q, total in zip(table.questions, variation.sum(axis=0))
    }

    terms = _verdicts(term_was_tested, [{q.name for q in tree.asked} for tree in trees])
    sources = _verdicts(source_was_tested, [{q.source for q in tree.asked} for tree in trees])
    compared = {q.reads[0] for q in trees[0].asked if q.value is not None} - set(trees[0].outputs)
    sources = _with_direct(sources, sorted(map(str, compared)))
    return Relevance(terms, sources, sum(sizes), scarce, unexplained)


def _scarce_actions(table: Table, tree: EffectTree, domain: Domain) -> dict[str, int]:
    """The actions that have too few samples in which the outputs' objects are in sight."""
    classes = [output.cls for output in tree.outputs if isinstance(output, Attribute)]
    scarce = {}
    for name, samples in zip(domain.actions, table.samples):
        count = sum(1 for s in samples if all(s.state.first(cls) for cls in classes))
        if count < ENOUGH:
            scarce[name] = count
    return scarce


def _explains_outputs(tree: EffectTree) -> bool:
    """Whether the tree tests anything, or else the action alone determines the change."""
    if tree.asked:
        return True
    leaves = [tuple(o.change for o in leaf) for each in tree.outcomes for leaf in each.values()]
    return all(len(leaf) == 1 for leaf in leaves) and len(set(leaves)) > 1


def _with_direct(verdicts: Verdicts, names: list[str]) -> Verdicts:
    """A copy in which `names` matter directly, whatever their verdicts were."""
    rest = Verdicts(*([name for name in group if name not in names] for group in verdicts))
    return rest._replace(direct=rest.direct + names)


def _verdicts(was_tested: dict[str, bool], asked: Sequence[set[str]]) -> Verdicts:
    """Sort names by `asked`, which has those that each tree asks about."""
    direct, indirect, irrelevant, untold = [], [], [], []
    for name, tested in was_tested.items():
        if name in asked[0]:
            direct.append(name)
        elif any(name in names for names in asked):
            indirect.append(name)
        elif tested:
            irrelevant.append(name)
        else:
            untold.append(name)
    return Verdicts(direct, indirect, irrelevant, untold)

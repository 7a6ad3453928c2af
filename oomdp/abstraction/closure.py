"""Algorithm 1's outer loop over attributes: whatever a tree asks about must be predicted too."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from oomdp.abstraction.effect_tree import EffectTree, grow
from oomdp.abstraction.outputs import REWARD, Output, reads, source
from oomdp.abstraction.questions import Table
from oomdp.core.domain import Attribute, Domain
from oomdp.core.terms import Terms


def close(
    table: Table, outputs: Sequence[Output], keep: Collection[str], domain: Domain, terms: Terms
) -> tuple[list[EffectTree], Domain]:
    """The trees that predict `outputs` and all that they depend on, and the domain that they need.

    The first tree is that of `outputs`. The domain also retains the classes in `keep`. Only the
    attributes that actions may change are followed, so other objects' motion is left out.
    """
    by_name = dict(zip(terms.names, terms.all))
    wanted = [by_name[o] for o in outputs if isinstance(o, str) and o in by_name]
    read = [a for term in wanted for a in reads(term, domain)]
    kept = set(map(source, wanted))
    trees: list[EffectTree] = []
    predicted: list[Attribute] = []
    while outputs:
        for attribute in (o for o in outputs if isinstance(o, Attribute)):
            table = table.asking(attribute, domain)
            predicted.append(attribute)
            kept.add(str(attribute))
        trees.append(grow(table, outputs, kept, domain, terms))
        if list(outputs) == [REWARD]:
            trees[0] = _try_position(trees[0], table, domain, terms)
        for question in trees[-1].asked:
            kept.add(question.source)
            read += question.reads
        outputs = [a for a in domain.attributes if a in read and a not in predicted]

    asked = {by_name.get(question.name) for tree in trees for question in tree.asked}
    classes = {domain.player, *keep, *(a.cls for a in (*read, *predicted))}
    tested = [a for a in read if a.name not in ("x", "y")]
    return trees, replace(
        domain,
        classes=tuple(cls for cls in domain.classes if cls in classes),
        terms=tuple(term for term in domain.terms if term in asked),
        attributes=tuple(dict.fromkeys([*predicted, *tested])),
    )


def _try_position(tree: EffectTree, table: Table, domain: Domain, terms: Terms) -> EffectTree:
    """A reward tree that may test the player's position, if it is far better than `tree`.

    Reward may come from reaching a place. But a position can also stand in for whatever object is
    there, so it must at least halve the description length.
    """
    for name in ("x", "y"):
        if (attribute := Attribute(domain.player, name)) in domain.attributes:
            table = table.asking(attribute, domain)
    other = grow(table, tree.outputs, {q.source for q in tree.asked}, domain, terms)
    return other if other.length < tree.length / 2 else tree

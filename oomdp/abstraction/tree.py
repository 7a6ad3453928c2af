"""A decision tree with splits on the state at the top, and an action subtree under each state leaf.

Features numbered below `states` describe the state, and the rest describe the action. Trees are
immutable, so when a state leaf splits, its two halves can share one action subtree.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Answers = NDArray[np.bool_]
"""The value of each feature for each sample, of shape (samples, features)."""
Rows = NDArray[np.intp]
"""The indices of some samples."""
TreePath = tuple[tuple[int, bool], ...]
"""The way from the root to a node: each feature that is tested, and its value."""


class Split(NamedTuple):
    feature: int
    yes: "Split | None"
    no: "Split | None"


Node = Split | None
"""A tree. None is a leaf."""


class Leaf(NamedTuple):
    """The `path` to a leaf, the `rows` that reach it, and a state leaf's action subtree `below`."""

    path: TreePath
    rows: Rows
    below: Node


def leaves(
    node: Node, x: Answers, rows: Rows | None = None, states: int | None = None, path: TreePath = ()
) -> Iterator[Leaf]:
    """Every action leaf or, given `states`, every state leaf; "yes" comes before "no"."""
    rows = np.arange(len(x)) if rows is None else rows
    if node is None or (states is not None and node.feature >= states):
        yield Leaf(path, rows, node)
        return
    holds = x[rows, node.feature]
    yield from leaves(node.yes, x, rows[holds], states, (*path, (node.feature, True)))
    yield from leaves(node.no, x, rows[~holds], states, (*path, (node.feature, False)))


def classify(node: Node, x: Answers, states: int | None = None) -> Rows:
    """The number of each sample's leaf, in the order of `leaves`."""
    numbers = np.zeros(len(x), np.intp)
    for number, leaf in enumerate(leaves(node, x, states=states)):
        numbers[leaf.rows] = number
    return numbers


def descend(node: Node, answer: Callable[[int], object], states: int | None = None) -> TreePath:
    """The path of one sample to its action leaf or, given `states`, to its state leaf."""
    path = []
    while node is not None and (states is None or node.feature < states):
        holds = bool(answer(node.feature))
        path.append((node.feature, holds))
        node = node.yes if holds else node.no
    return tuple(path)


def graft(node: Node, path: TreePath, subtree: Node) -> Node:
    """The tree with `subtree` in place of whatever is at the end of `path`."""
    if not path or node is None:
        return subtree
    _, holds = path[0]
    if holds:
        return node._replace(yes=graft(node.yes, path[1:], subtree))
    return node._replace(no=graft(node.no, path[1:], subtree))


def tested(node: Node) -> set[int]:
    """The features that the tree tests anywhere."""
    return set() if node is None else {node.feature} | tested(node.yes) | tested(node.no)


def outline(
    node: Node,
    names: Sequence[str],
    caption: Callable[[TreePath], str],
    states: int | None = None,
    path: TreePath = (),
) -> list[str]:
    """The tree as indented lines. Of the lines at one depth, the first that fits applies."""

    def is_leaf(node: Node) -> bool:
        return node is None or (states is not None and node.feature >= states)

    lines: list[str] = []
    while node is not None and not is_leaf(node):
        yes, no = (*path, (node.feature, True)), (*path, (node.feature, False))
        if is_leaf(node.yes):
            lines.append(f"{names[node.feature]} -> {caption(yes)}")
        else:
            lines.append(names[node.feature])
            lines += [f"    {line}" for line in outline(node.yes, names, caption, states, yes)]
        node, path = node.no, no
    return [*lines, f"{'otherwise' if lines else 'always'} -> {caption(path)}"]

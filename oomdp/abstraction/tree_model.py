"""What `cmp-tree` and `utree` share: a tree that is grown in stages, and the model it gives."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from oomdp.abstraction.criteria import Criterion, Targets
from oomdp.abstraction.exemplars import Exemplar, Exemplars, Packed
from oomdp.abstraction.features import Features
from oomdp.abstraction.growth import TreeGrower
from oomdp.abstraction.tree import (
    Leaf,
    Node,
    Split,
    TreePath,
    classify,
    descend,
    graft,
    leaves,
    outline,
)
from oomdp.core.domain import Domain
from oomdp.core.model import Model
from oomdp.core.state import State
from oomdp.core.transition import Outcome, Outcomes, Transition


@dataclass(frozen=True)
class Schedule:
    """When and how a tree grows.

    Attributes:
        every: The number of steps from one growth to the next, which is called a stage.
        k: How many splits to look ahead.
        c: The most samples that a leaf keeps.
        enough: The number of samples that a leaf needs to be tested, and to count as known.
    """

    every: int = 500
    k: int = 1
    c: int = 250
    enough: int = 50


@dataclass(frozen=True, eq=False)
class Image:
    """The abstract model at one stage. Action leaves are numbered across the whole tree.

    Attributes:
        states: For each abstract state, one real state that represents it.
        blocks: For each state leaf, the number of its abstract state.
        action_leaves: For each state leaf, the number of each action's leaf.
        outcomes: For each action leaf, its estimated outcomes.
    """

    states: Sequence[State] = ()
    blocks: dict[TreePath, int] = field(default_factory=dict)
    action_leaves: dict[TreePath, list[int]] = field(default_factory=dict)
    outcomes: Sequence[Outcomes] = ()


class TreeLayout(NamedTuple):
    """Where the exemplars fall in a tree.

    Attributes:
        state_leaves: The state leaves, in order.
        action_leaves: For each state leaf, the number of each action's leaf.
        sample_leaves: For each exemplar, the number of its action leaf.
        next_leaves: For each exemplar, the number of its next state's state leaf.
    """

    state_leaves: list[Leaf]
    action_leaves: list[list[int]]
    sample_leaves: list[int]
    next_leaves: list[int]


class _Saved(msgspec.Struct):
    splits: list[TreePath]
    samples: Packed
    waiting: int
    steps: int


class TreeModel(Model):
    """A model whose states are the leaves of a tree.

    A subclass says what the tree must predict, and may merge its leaves.

    Attributes:
        exemplars: The samples kept at the last growth.
        image: The abstract model, as estimated at the last growth.
        taken: How often each action has been taken in each state in this episode.
    """

    def __init__(
        self, domain: Domain, features: Features, criterion: Criterion, schedule: Schedule
    ) -> None:
        self.domain, self.features, self.schedule = domain, features, schedule
        self._states = len(features.of_states)
        self._grower = TreeGrower(
            criterion, self._states, schedule.enough, schedule.k, features.depths
        )
        self.tree: Node = None
        self.exemplars = Exemplars.of([], features)
        self._waiting: list[Exemplar] = []
        self._steps = 0
        self.taken: Counter[tuple[State, int]] = Counter()
        self._estimate_model()

    def learn(self, transition: Transition) -> bool:
        state, action = transition.state, transition.action
        leaf = self._action_leaves(state)[action]
        was_known = self._counts[leaf] >= self.schedule.enough
        # An episode gives one sample of a state and action. A policy stuck in a loop would
        # otherwise fill a leaf with one state, whose every feature would seem to matter.
        self.taken[state, action] += 1
        if self.taken[state, action] == 1:
            self._waiting.append(Exemplar.of(transition))
            self._counts[leaf] += 1
        if transition.ended or transition.truncated:
            self.taken.clear()
        self._steps += 1
        if self._steps % self.schedule.every == 0:
            self.grow()
            return True
        return not was_known and self._counts[leaf] >= self.schedule.enough

    def grow(self) -> None:
        """Run the tree algorithm now, on the samples kept and those that have come since."""
        self.exemplars = self.exemplars.joined(Exemplars.of(self._waiting, self.features))
        self._waiting = []
        if self.exemplars.samples:
            self.tree = self._grower.grow(self.tree, self.exemplars.x, self._targets())
            self.exemplars = self.exemplars.latest(self.tree, self.schedule.c)
        self._estimate_model()

    def abstract(self, state: State) -> State:
        """The paper's f(s): the state that represents all those equivalent to `state`."""
        return self.image.states[self.image.blocks[self._leaf(state)]] if self.size else state

    @property
    def size(self) -> int:
        """The number of abstract states."""
        return len(self.image.states)

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        known = self._counts[self._action_leaves(state)[action]] >= self.schedule.enough
        return self.guess(state, action) if known else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self.image.outcomes[self._action_leaves(state)[action]] or None

    def rules(self) -> list[str]:
        def caption(path: TreePath) -> str:
            kinds = len(set(self.image.action_leaves[path]))
            noun = "kinds" if kinds > 1 else "kind"
            return f"state {self.image.blocks[path]}, {kinds} {noun} of action"

        return outline(self.tree, self.features.names, caption, self._states) if self.size else []

    def to_json(self) -> dict[str, Any]:
        samples = Packed.of([*self.exemplars.samples, *self._waiting])
        paths = [leaf.path for leaf in leaves(self.tree, self.exemplars.x[:0])]
        return dict(msgspec.to_builtins(_Saved(paths, samples, len(self._waiting), self._steps)))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        # Leaves come "yes" first, so each split is first met on its "yes" side.
        splits = dict.fromkeys(
            (path[:depth], feature)
            for path in data.splits
            for depth, (feature, holds) in enumerate(path)
            if holds
        )
        for path, feature in splits:
            self.tree = graft(self.tree, path, Split(feature, None, None))
        samples = data.samples.unpack()
        kept = len(samples) - data.waiting
        self.exemplars, self._waiting = Exemplars.of(samples[:kept], self.features), samples[kept:]
        self._steps = data.steps
        self._estimate_model()

    def _targets(self) -> Callable[[Node], Targets]:
        """A function that gives, for a tree, what it must predict of each exemplar."""
        raise NotImplementedError

    def _merge(self, layout: TreeLayout) -> list[int]:
        """The number of each state leaf's abstract state. By default no leaves are merged."""
        return list(range(len(layout.state_leaves)))

    def _layout(self, tree: Node) -> TreeLayout:
        _, x, x_next = self.exemplars
        state_leaves = list(leaves(tree, x, states=self._states))
        numbers = {leaf.path: i for i, leaf in enumerate(leaves(tree, x[:0]))}
        # An action subtree tests no state feature, so those are left as zeros.
        actions = [
            bytes(self._states) + self.features.of_action(action)
            for action in range(self.domain.action_count)
        ]
        action_leaves = [
            [numbers[leaf.path + descend(leaf.below, action.__getitem__)] for action in actions]
            for leaf in state_leaves
        ]
        next_leaves = classify(tree, x_next, self._states).tolist()
        return TreeLayout(state_leaves, action_leaves, classify(tree, x).tolist(), next_leaves)

    def _estimate_model(self) -> None:
        """Make a new `image` from the exemplars, and count each action leaf's samples afresh."""
        layout = self._layout(self.tree)
        blocks = self._merge(layout)
        states = self._representatives(layout, blocks)
        counts = Counter(layout.sample_leaves)
        seen = Counter(
            (leaf, blocks[next_leaf], s.reward, s.ended, s.duration)
            for s, leaf, next_leaf in zip(
                self.exemplars.samples, layout.sample_leaves, layout.next_leaves
            )
        )
        outcomes: list[list[Outcome]] = [[] for _ in leaves(self.tree, self.exemplars.x[:0])]
        for (leaf, block, reward, ended, ticks), n in seen.items():
            outcomes[leaf].append(Outcome(states[block], reward, ended, ticks, n / counts[leaf]))
        paths = [leaf.path for leaf in layout.state_leaves]
        self.image = Image(
            states=states,
            blocks=dict(zip(paths, blocks)),
            action_leaves=dict(zip(paths, layout.action_leaves)),
            outcomes=list(map(tuple, outcomes)),
        )
        self._counts: Counter[int] = counts
        self._leaf_cache: dict[bytes, TreePath] = {}
        for sample in self._waiting:
            counts[self._action_leaves(sample.state)[sample.action]] += 1

    def _representatives(self, layout: TreeLayout, blocks: list[int]) -> list[State]:
        """For each abstract state, the latest real state in its leaf with the most samples."""
        smallest_first = sorted(
            zip(blocks, layout.state_leaves), key=lambda pair: len(pair[1].rows)
        )
        chosen = {
            block: self.exemplars.samples[leaf.rows[-1]].state
            for block, leaf in smallest_first
            if len(leaf.rows)
        }
        return [chosen[block] for block in range(len(chosen))]

    def _leaf(self, state: State) -> TreePath:
        answers = self.features.of_state(state)
        if answers not in self._leaf_cache:
            self._leaf_cache[answers] = descend(self.tree, answers.__getitem__, self._states)
        return self._leaf_cache[answers]

    def _action_leaves(self, state: State) -> list[int]:
        return self.image.action_leaves[self._leaf(state)]

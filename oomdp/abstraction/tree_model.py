"""What `cmp-tree` and `utree` share: a tree that is grown in stages, and the model it gives."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np

from oomdp.abstraction.criteria import Criterion, Targets
from oomdp.abstraction.exemplars import Exemplar, Exemplars, Packed
from oomdp.abstraction.features import Features
from oomdp.abstraction.growth import Growth
from oomdp.abstraction.tree import (
    Leaf,
    Node,
    Path,
    Split,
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
    """The tree grows `every` so many steps, looks `k` splits ahead, and keeps `c` samples a leaf.

    A leaf is tested, and counts as known, once it has `enough`.
    """

    every: int = 500
    k: int = 1
    c: int = 250
    enough: int = 50


@dataclass(frozen=True, eq=False)
class Image:
    """The abstract model at one stage. Each abstract state goes by one of its real `states`.

    `blocks` has each state leaf's abstract state, and `slots` its action leaf for each action.
    """

    states: Sequence[State] = ()
    blocks: dict[Path, int] = field(default_factory=dict)
    slots: dict[Path, list[int]] = field(default_factory=dict)
    outcomes: Sequence[Outcomes] = ()


class _Saved(msgspec.Struct):
    splits: list[Path]
    samples: Packed
    waiting: int
    steps: int


class TreeModel(Model):
    """A subclass says what the tree must predict, and may merge its leaves.

    `taken` counts the states and actions of the episode under way.
    """

    def __init__(
        self, domain: Domain, features: Features, criterion: Criterion, schedule: Schedule
    ) -> None:
        self.domain, self.features, self.schedule = domain, features, schedule
        self._states = len(features.of_states)
        self._growth = Growth(criterion, self._states, schedule.enough, schedule.k, features.depths)
        self.tree: Node = None
        self.exemplars = Exemplars.of([], features)
        self._waiting: list[Exemplar] = []
        self._steps = 0
        self.taken: Counter[tuple[State, int]] = Counter()
        self._renew()

    def learn(self, transition: Transition) -> bool:
        state, action = transition.state, transition.action
        known = self._counts[slot := self._slots(state)[action]] >= self.schedule.enough
        # An episode gives one sample of a pair. A policy stuck in a loop would otherwise fill a
        # leaf with one scene, and whatever colour that had would seem to predict the outcome.
        self.taken[state, action] += 1
        if self.taken[state, action] == 1:
            self._waiting.append(Exemplar.of(transition))
            self._counts[slot] += 1
        if transition.ended or transition.truncated:
            self.taken.clear()
        self._steps += 1
        if self._steps % self.schedule.every == 0:
            self.grow()
            return True
        return not known and self._counts[slot] >= self.schedule.enough

    def grow(self) -> None:
        """Run the tree algorithm now, on the samples kept and those that have come since."""
        self.exemplars = self.exemplars.joined(Exemplars.of(self._waiting, self.features))
        self._waiting = []
        if self.exemplars.samples:
            self.tree = self._growth.grow(self.tree, self.exemplars.x, self._targets())
            self.exemplars = self.exemplars.latest(self.tree, self.schedule.c)
        self._renew()

    def abstract(self, state: State) -> State:
        """f: the state that stands for all that are like this one."""
        return self.image.states[self.image.blocks[self._leaf(state)]] if self.size else state

    @property
    def size(self) -> int:
        """The number of abstract states."""
        return len(self.image.states)

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        known = self._counts[self._slots(state)[action]] >= self.schedule.enough
        return self.guess(state, action) if known else None

    def guess(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        return self.image.outcomes[self._slots(state)[action]] or None

    def rules(self) -> list[str]:
        def caption(path: Path) -> str:
            kinds = len(set(self.image.slots[path]))
            return f"state {self.image.blocks[path]}, {kinds} kind{'s' * (kinds > 1)} of action"

        return outline(self.tree, self.features.names, caption, self._states) if self.size else []

    def to_json(self) -> dict[str, Any]:
        samples = Packed.of([*self.exemplars.samples, *self._waiting])
        paths = [leaf.path for leaf in leaves(self.tree, self.exemplars.x[:0])]
        return dict(msgspec.to_builtins(_Saved(paths, samples, len(self._waiting), self._steps)))

    def restore(self, saved: dict[str, Any]) -> None:
        data = msgspec.convert(saved, _Saved)
        # Leaves come "yes" first, so each split is first met on its "yes" side.
        splits = dict.fromkeys(p[: i + 1] for p in data.splits for i in range(len(p)) if p[i][1])
        for *above, (feature, _) in splits:
            self.tree = graft(self.tree, tuple(above), Split(feature, None, None))
        samples = data.samples.unpack()
        kept = len(samples) - data.waiting
        self.exemplars, self._waiting = Exemplars.of(samples[:kept], self.features), samples[kept:]
        self._steps = data.steps
        self._renew()

    def _targets(self) -> Callable[[Node], Targets]:
        """What a tree must predict of each exemplar."""
        raise NotImplementedError

    def _merge(self, slots: list[list[int]], at: list[int], onward: list[int]) -> list[int]:
        """Each state leaf's block, given each exemplar's action leaf and next state leaf."""
        return list(range(len(slots)))

    def _layout(self, tree: Node) -> tuple[list[Leaf], list[list[int]], list[int], list[int]]:
        """The state leaves, and then the arguments of `_merge`."""
        _, x, x_next = self.exemplars
        tops = list(leaves(tree, x, states=self._states))
        number = {leaf.path: i for i, leaf in enumerate(leaves(tree, x[:0]))}
        asked = [
            bytes(self._states) + self.features.of_action(action)
            for action in range(self.domain.action_count)
        ]
        slots = [[number[t.path + descend(t.below, a.__getitem__)] for a in asked] for t in tops]
        onward = classify(tree, x_next, self._states)
        return tops, slots, classify(tree, x).tolist(), onward.tolist()

    def _renew(self) -> None:
        """Estimate the abstract model from the exemplars."""
        samples = self.exemplars.samples
        tops, slots, at, onward = self._layout(self.tree)
        size = sum(1 for _ in leaves(self.tree, self.exemplars.x[:0]))
        blocks = self._merge(slots, at, onward)
        # The best-known leaf comes last, and its predictions then stand for its whole block.
        by_size = sorted(zip(blocks, tops), key=lambda pair: len(pair[1].rows))
        chosen = {block: samples[top.rows[-1]].state for block, top in by_size if len(top.rows)}
        states = [chosen[block] for block in range(len(chosen))]
        counts = np.bincount(at, minlength=size).tolist() if at else [0] * size
        outcomes: list[list[Outcome]] = [[] for _ in range(size)]
        seen = Counter((slot, blocks[to], s[3:]) for slot, to, s in zip(at, onward, samples))
        for (slot, block, (reward, ended, ticks)), n in seen.items():
            outcomes[slot].append(Outcome(states[block], reward, ended, ticks, n / counts[slot]))
        paths = [top.path for top in tops]
        self.image = Image(
            states, dict(zip(paths, blocks)), dict(zip(paths, slots)), list(map(tuple, outcomes))
        )
        self._counts: list[int] = counts
        self._found: dict[bytes, Path] = {}
        for sample in self._waiting:
            counts[self._slots(sample.state)[sample.action]] += 1

    def _leaf(self, state: State) -> Path:
        answers = self.features.of_state(state)
        if answers not in self._found:
            self._found[answers] = descend(self.tree, answers.__getitem__, self._states)
        return self._found[answers]

    def _slots(self, state: State) -> list[int]:
        return self.image.slots[self._leaf(state)]

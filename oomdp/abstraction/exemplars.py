"""The samples that a tree keeps, with their features as arrays."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from oomdp.abstraction.features import Features
from oomdp.abstraction.tree import Answers, Node, leaves
from oomdp.core.state import Obj, State
from oomdp.core.transition import Transition


class Exemplar(NamedTuple):
    """One sampled transition. `duration` is in ticks."""

    state: State
    action: int
    next_state: State
    reward: float
    ended: bool
    duration: int

    @staticmethod
    def of(t: Transition) -> "Exemplar":
        return Exemplar(t.state, t.action, t.next_state, t.reward, t.ended, len(t.ticks))


class Packed(msgspec.Struct):
    """Exemplars as they are saved. Each state is stored once, and samples give its index."""

    states: list[tuple[Obj, ...]]
    samples: list[tuple[int, int, int, float, bool, int]]

    @staticmethod
    def of(exemplars: Iterable[Exemplar]) -> "Packed":
        numbers: dict[tuple[Obj, ...], int] = {}
        samples = []
        for e in exemplars:
            a, b = (numbers.setdefault(s.objects, len(numbers)) for s in (e.state, e.next_state))
            samples.append((a, e.action, b, e.reward, e.ended, e.duration))
        return Packed(list(numbers), samples)

    def unpack(self) -> list[Exemplar]:
        states = [State(objects) for objects in self.states]
        return [
            Exemplar(states[before], action, states[after], reward, ended, duration)
            for before, action, after, reward, ended, duration in self.samples
        ]


class Exemplars(NamedTuple):
    """`x` has the features of each state and action, and `x_next` those of each next state."""

    samples: list[Exemplar]
    x: Answers
    x_next: Answers

    @staticmethod
    def of(samples: Sequence[Exemplar], features: Features) -> "Exemplars":
        before = [features.of_state(s.state) + features.of_action(s.action) for s in samples]
        after = [features.of_state(s.next_state) for s in samples]
        x, x_next = (
            np.frombuffer(b"".join(rows), np.bool_).reshape(len(rows), width)
            for rows, width in ((before, len(features.names)), (after, len(features.of_states)))
        )
        return Exemplars(list(samples), x, x_next)

    def joined(self, later: "Exemplars") -> "Exemplars":
        x, x_next = np.vstack([self.x, later.x]), np.vstack([self.x_next, later.x_next])
        return Exemplars(self.samples + later.samples, x, x_next)

    def latest(self, tree: Node, c: int) -> "Exemplars":
        """Only the last `c` samples of each leaf of `tree`."""
        rows = np.sort(np.concatenate([leaf.rows[-c:] for leaf in leaves(tree, self.x)]))
        return Exemplars([self.samples[i] for i in rows.tolist()], self.x[rows], self.x_next[rows])

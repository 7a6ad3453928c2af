"""The action-value function: a vocabulary and weights, to act on, explain and store."""

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.dynamics.rulebook.network import Network
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.network import Weights, evaluate, heads_of, layer_rows, new_workspace
from oomdp.values.vectors import WIDTH, zero_rows
from oomdp.values.vocabulary import KEY, Vocabulary

_HALF = np.dtype("<f2")


class ValueFunction:
    """Q(s, a), in usual rewards, for an action that is held for `hold` steps.

    It shares its `vocabulary` and `weights`, so it follows a learner that changes them.
    """

    def __init__(self, domain: Domain, vocabulary: Vocabulary, weights: Weights, hold: int) -> None:
        self.vocabulary, self.weights, self.hold = vocabulary, weights, hold
        self.heads, self._space = heads_of(domain), new_workspace()
        self._relations = _relations_of(domain)

    @staticmethod
    def of(network: Network, domain: Domain) -> "ValueFunction":
        """The function that `network` stores. Raises ValueError if that is damaged."""
        if network.relations != _relations_of(domain):
            raise ValueError("the values were learned with other relations than the game has")
        keys = np.frombuffer(network.terms, KEY).tolist()
        weights = Weights(
            rows_from(network.embeddings, _HALF, len(keys)),
            rows_from(network.layers, _HALF, layer_rows(len(domain.actions))),
        )
        vocabulary = Vocabulary(network.templates, network.classes, keys)
        vocabulary.check(domain)
        return ValueFunction(domain, vocabulary, weights, network.hold)

    def network(self) -> Network:
        """The function as it is now, as immutable data."""
        keys = self.vocabulary.keys
        return Network(
            hold=self.hold,
            templates=self.vocabulary.templates,
            classes=tuple(self.vocabulary.classes),
            relations=self._relations,
            terms=np.array(keys, KEY).tobytes(),
            embeddings=self.weights.embeddings[: len(keys)].astype(_HALF).tobytes(),
            layers=self.weights.layers.astype(_HALF).tobytes(),
        )

    def values(self, domain: Domain, scene: SteeredScene) -> Array:
        """By action."""
        return self.values_given(self.vocabulary.pred(domain, scene))

    def values_given(self, terms: Array) -> Array:
        """By action, where the terms with these numbers hold."""
        values = np.empty(len(self.heads), np.float32)
        evaluate(self.weights, self.heads, terms, self._space, values)
        return values

    def influences(self, terms: Array, rng: np.random.Generator) -> Array:
        """(term, action): how much each of these terms favours each action over the rest.

        A term is added to a random half of the others, at double weight as in training, so that
        terms that say the same share the credit. The mean over many draws is its Banzhaf value.
        """
        is_kept = rng.random(len(terms)) < 0.5
        base = self.values_given(terms[is_kept].repeat(2))
        changes = np.zeros((len(terms), len(self.heads)))
        for i, was_kept in enumerate(is_kept.tolist()):
            is_kept[i] = not was_kept
            other = self.values_given(terms[is_kept].repeat(2))
            changes[i] = base - other if was_kept else other - base
            is_kept[i] = was_kept
        return np.asarray((changes - changes.mean(axis=1, keepdims=True)) / 2)


def _relations_of(domain: Domain) -> tuple[str, ...]:
    return tuple(relation.name for relation in domain.relations)


def rows_from(data: bytes, dtype: np.dtype[np.floating], count: int) -> Array:
    """(count, WIDTH) weights. Raises ValueError unless `data` has just so many, all finite."""
    if len(data) != count * WIDTH * dtype.itemsize:
        raise ValueError("the weights of the values do not fit their terms and actions")
    rows = zero_rows(count)
    rows[:] = np.frombuffer(data, dtype).reshape(count, WIDTH)
    if not np.isfinite(rows).all():
        raise ValueError("a weight of the values is not a number")
    return rows

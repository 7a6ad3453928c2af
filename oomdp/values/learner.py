"""The value learner: it stores play, and fits a network to the returns."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from oomdp.config.values import ValuesConfig
from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.core.transition import Transition
from oomdp.dynamics.rulebook.common import Count
from oomdp.dynamics.rulebook.network import Template
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.fitting import (
    Objective,
    Optimiser,
    descend,
    move_towards,
    new_optimiser,
    targets_of,
)
from oomdp.values.function import ValueFunction, rows_from
from oomdp.values.network import Weights, initial_layers, new_workspace
from oomdp.values.replay import CUT, DIED, ENDED, GOES_ON, STRETCH_STEPS, ReplayBuffer
from oomdp.values.templates import templates_for
from oomdp.values.vectors import zero_rows
from oomdp.values.vocabulary import KEY, MAX_TERMS, Vocabulary

# A term that holds in more than this share of the steps learns more slowly, as it has more updates.
_COMMON_SHARE = 0.02
# The settings of step size, decay and averaging are for a buffer of up to this many stretches.
_SMALL_STRETCHES = 150
_SINGLE, _COUNT = np.dtype("<f4"), np.dtype("<i8")


@dataclass
class _OpenStep:
    """A step of the replay buffer whose action is still being held."""

    terms: Array
    action: int
    ticks: int = 0
    reward: float = 0.0
    end: int = GOES_ON
    repeats: int = 0


class StoredValues(msgspec.Struct, forbid_unknown_fields=True):
    """A `ValueLearner` between episodes. Each array is little-endian bytes.

    `embeddings` has the fitted rows and then their averages.
    `layers` has those too, and then the optimiser's two moments.
    """

    templates: tuple[Template, ...]
    classes: list[str]
    terms: bytes
    counts: bytes
    embeddings: bytes
    layers: bytes
    scale: Annotated[float, msgspec.Meta(ge=0)]
    stretches: list[bytes]
    ticks: Count
    steps: Count
    fits: Count


class ValueLearner:
    """Learns action values off-policy, by Q(λ) on replayed stretches of play.

    Attributes:
        function: The values to act on. Its weights are a running average of the fitted ones.
        counts: By term, the steps at which it has held.
        ticks: All that it has been shown, which have made so many `steps`.
        fits: The rounds of fitting so far.
    """

    def __init__(self, domain: Domain, config: ValuesConfig) -> None:
        self._config = config
        self.replay = ReplayBuffer(config.replay_steps // STRETCH_STEPS)
        self.counts: Array = np.zeros(MAX_TERMS, _COUNT)
        self.ticks = self.steps = self.fits = 0
        layers = initial_layers(len(domain.actions), np.random.default_rng(0))
        self._fitted = Weights(zero_rows(MAX_TERMS), layers)
        averaged = Weights(zero_rows(MAX_TERMS), zero_rows(len(layers)))
        vocabulary = Vocabulary(templates_for(domain))
        self.function = ValueFunction(domain, vocabulary, averaged, config.hold)
        self._optimiser: Optimiser = new_optimiser(len(layers))
        self._open: _OpenStep | None = None

    def learn(self, domain: Domain, scene: SteeredScene, transition: Transition) -> None:
        """Store a transition that starts from `scene`, and fit whenever a stretch is whole.

        Repeats of one action make one step, up to the `hold` of the settings.
        """
        last = self._open
        if last and (last.action != transition.action or last.repeats == self._config.hold):
            self._close_step()
        if self._open is None:
            terms = self.function.vocabulary.pred(domain, scene, grow=True)
            self._open = _OpenStep(terms, transition.action)
        step = self._open
        step.repeats += 1
        step.ticks += len(transition.ticks)
        step.reward += transition.reward
        if step.end == GOES_ON:
            step.end = _end_of(transition)
        self.ticks += len(transition.ticks)

    def end_episode(self) -> None:
        """Say that the next transition will not follow from the last."""
        if self._open:
            if self._open.end == GOES_ON:
                self._open.end = CUT
            self._close_step()

    def fit(self) -> None:
        """One round: find the targets of some stretches, and make one pass over them."""
        config, function, steps = self._config, self.function, self.replay.steps
        rng, space = np.random.default_rng(self.fits), new_workspace()
        stretches = self.replay.sample(config.replay_ratio, rng)
        known = len(function.vocabulary.keys)
        rarities = 1 / (self.counts[:known] + 1)
        targets = targets_of(
            self._fitted, function.heads, steps, stretches, rarities, self._objective(), space
        )
        # A larger buffer needs less regularising, and takes longer to come round to a rare term.
        growth = max(len(self.replay.by_age) / _SMALL_STRETCHES, 1)
        slowing = np.sqrt(np.minimum(_COMMON_SHARE * self.steps * rarities, 1) / growth)
        rates = (config.step_size * slowing).astype(np.float32)
        shuffled, seed = targets[rng.permutation(len(targets))], int(rng.integers(1 << 62))
        descend(
            self._fitted,
            function.heads,
            steps,
            shuffled,
            rates,
            config.dropout,
            self._optimiser,
            space,
            seed,
        )
        self._fitted.embeddings[:known] *= 1 - config.weight_decay / growth * len(targets)
        self.fits += 1
        share = max(1 / (config.averaged_fits * growth), 1 / self.fits)
        for average, fitted in zip(self._known(function.weights), self._known(self._fitted)):
            move_towards(average, fitted, np.float32(share))

    def stored(self) -> StoredValues:
        vocabulary, (means, squares, _, scale) = self.function.vocabulary, self._optimiser
        fitted, averaged = self._known(self._fitted), self._known(self.function.weights)
        return StoredValues(
            templates=vocabulary.templates,
            classes=vocabulary.classes,
            terms=np.array(vocabulary.keys, KEY).tobytes(),
            counts=self.counts[: len(vocabulary.keys)].tobytes(),
            embeddings=_joined(fitted.embeddings, averaged.embeddings),
            layers=_joined(fitted.layers, averaged.layers, means, squares),
            scale=float(scale[0]),
            stretches=self.replay.packed(),
            ticks=self.ticks,
            steps=self.steps,
            fits=self.fits,
        )

    def restore(self, stored: StoredValues, domain: Domain) -> None:
        """Fill a new learner. Raises ValueError for what would make compiled code go astray."""
        keys, function = np.frombuffer(stored.terms, KEY).tolist(), self.function
        function.vocabulary = Vocabulary(stored.templates, stored.classes, keys)
        function.vocabulary.check(domain)
        means, squares, _, scale = self._optimiser
        fitted, averaged = self._known(self._fitted), self._known(function.weights)
        _split(stored.embeddings, fitted.embeddings, averaged.embeddings)
        _split(stored.layers, fitted.layers, averaged.layers, means, squares)
        scale[0] = stored.scale
        counts = np.frombuffer(stored.counts, _COUNT)
        if len(counts) != len(keys) or (counts < 0).any():
            raise ValueError("the counts of the values do not fit their terms")
        self.counts[: len(keys)] = counts
        self.replay.unpack(stored.stretches, len(keys), len(function.heads))
        self.ticks, self.steps, self.fits = stored.ticks, stored.steps, stored.fits

    def _close_step(self) -> None:
        step, self._open = self._open, None
        assert step
        self.counts[step.terms] += 1
        self.steps += 1
        if self.replay.add(step.terms, step.action, step.ticks, step.reward, step.end):
            self.fit()

    def _objective(self) -> Objective:
        config = self._config
        return Objective(
            unit=self.replay.usual_reward(),
            discount=config.discount,
            trace_decay=config.trace_decay,
            life_cost=config.life_cost,
            novelty_bonus=config.novelty_bonus,
            action_gap=config.action_gap,
        )

    def _known(self, weights: Weights) -> Weights:
        """A view of `weights` without the rows that are kept for terms yet to be seen."""
        return Weights(weights.embeddings[: len(self.function.vocabulary.keys)], weights.layers)


def _end_of(transition: Transition) -> int:
    if any(tick.died for tick in transition.ticks):
        return DIED
    return ENDED if transition.ended else GOES_ON


def _joined(*arrays: Array) -> bytes:
    return np.concatenate(arrays, dtype=_SINGLE).tobytes()


def _split(data: bytes, *arrays: Array) -> None:
    """Fill `arrays`, which are of one size, from what `_joined` made."""
    rows = rows_from(data, _SINGLE, len(arrays) * len(arrays[0]))
    for array, part in zip(arrays, np.split(rows, len(arrays))):
        array[:] = part

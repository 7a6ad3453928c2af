"""All that the default agent carries from one episode to the next."""

from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from oomdp import Domain, Transition
from oomdp.config import Config
from oomdp.dynamics.model import Dynamics
from oomdp.dynamics.rulebook import FORMAT, NETWORK_FORMAT, Advantage, Network, Rulebook
from oomdp.dynamics.validation import validated
from oomdp.values.learner import StoredValues, ValueLearner
from oomdp_agents.selector import Selector


class DynamicsAndValues(Dynamics):
    """The model, with the value learner and the selector beside it, so that they are saved as one.

    Whenever the model is fitted, its rulebook gets the values if the value policy is the one that
    should play, and otherwise has none.

    Attributes:
        advantages: Those that a run of an earlier release had learned. They add to the network's
            values, and are not changed.
    """

    def __init__(self, domain: Domain, config: Config | None = None) -> None:
        super().__init__(domain, config)
        self.selector = Selector()
        self.advantages: tuple[Advantage, ...] = ()
        self._network: tuple[int, Network | None] = 0, None

    @cached_property
    def values(self) -> ValueLearner:
        return ValueLearner(self.domain, self.config.values)

    @property
    def is_selecting(self) -> bool:
        """Whether the selector decides which controller plays."""
        return self.config.policy == "auto" and self.domain.has_player

    @property
    def is_on_trial(self) -> bool:
        """Whether training should now play as an evaluation would."""
        return self.is_selecting and self.selector.is_trial and not self.is_platformer

    def learn_values(self, transition: Transition) -> None:
        """Give a transition of training to the value learner and the selector."""
        self.values.learn(self.domain, self.steered_scene(transition.state), transition)
        if self.is_selecting:
            self.selector.add(len(transition.ticks), transition.reward, self.config.selector)
            if transition.ended:
                self.selector.end_episode(was_cut=False, config=self.config.selector)

    def end_episode(self) -> None:
        """Finish what the episode has left open, however it stopped. A second call does nothing."""
        if self.is_platformer or self.config.policy == "search":
            return
        self.values.end_episode()
        if self.is_selecting:
            self.selector.end_episode(was_cut=True, config=self.config.selector)
        self._publish_values()

    def with_values(self, book: Rulebook, wanted: bool) -> Rulebook:
        """`book` with the latest values if they are `wanted`, and otherwise with none."""
        if wanted and self._network[0] != self.values.fits:
            self._network = self.values.fits, self.values.function.network()
        network = self._network[1] if wanted else None
        advantages = self.advantages if wanted else ()
        if book.network is network and book.advantages == advantages:
            return book
        version = NETWORK_FORMAT if network else FORMAT
        return replace(book, format=version, network=network, advantages=advantages)

    def fit(self) -> None:
        super().fit()
        self._publish_values()

    def to_json(self) -> dict[str, Any]:
        if self.is_platformer:  # It has no use for values.
            return super().to_json()
        own: dict[str, object] = {"selector": self.selector, "advantages": self.advantages}
        if self.values.ticks:
            own["values"] = self.values.stored()
        return {**super().to_json(), **msgspec.to_builtins(own)}

    def restore(self, saved: dict[str, Any]) -> None:
        rest = dict(saved)
        self.selector = msgspec.convert(rest.pop("selector", {}), Selector)
        advantages = msgspec.convert(rest.pop("advantages", ()), tuple[Advantage, ...])
        book = Rulebook(format=FORMAT, advantages=advantages)
        self.advantages = validated(book, self.domain).advantages
        self.values, self._network = ValueLearner(self.domain, self.config.values), (0, None)
        if "values" in rest:
            self.values.restore(msgspec.convert(rest.pop("values"), StoredValues), self.domain)
        super().restore(rest)

    def _publish_values(self) -> None:
        if self.is_platformer or self.config.policy == "search":
            return
        book = self.with_values(self.rulebook, self.selector.values_lead or not self.is_selecting)
        if book is not self.rulebook:
            self.rulebook = book

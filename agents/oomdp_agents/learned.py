"""All that the default agent carries from one episode to the next."""

from typing import Any

import msgspec
from msgspec.structs import replace

from oomdp import Domain, Transition
from oomdp.config import Config
from oomdp.dynamics.model import Dynamics, as_json
from oomdp.dynamics.rulebook import Advantage
from oomdp.values.learner import ValueLearner
from oomdp_agents.selector import Selector


class DynamicsAndValues(Dynamics):
    """The model, with the value learner and the selector beside it, so that they are saved as one.

    `DefaultAgent` trains the last two. Whenever the model is fitted, its rulebook gets the
    advantages if the value policy is the one that should play, and otherwise has none.
    """

    def __init__(self, domain: Domain, config: Config | None = None) -> None:
        super().__init__(domain, config)
        self.values, self.selector = ValueLearner(), Selector()
        self._latest: tuple[object, tuple[Advantage, ...]] = None, ()

    def latest_advantages(self) -> tuple[Advantage, ...]:
        """Those of the value learner's last fit, whether or not the rulebook has them."""
        if self._latest[0] is not self.values.rules:
            self._latest = self.values.rules, self.values.advantages(self.domain)
        return self._latest[1]

    def fit(self) -> None:
        super().fit()
        self._publish_advantages()

    def fit_if_due(self, last: Transition) -> None:
        super().fit_if_due(last)
        if last.ended or last.truncated:
            self._publish_advantages()

    def to_json(self) -> dict[str, Any]:
        if self.is_platformer:  # It has no use for values.
            return super().to_json()
        return super().to_json() | {
            "values": as_json(self.values),
            "selector": as_json(self.selector),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        rest = dict(saved)
        self.values = msgspec.convert(rest.pop("values", {}), ValueLearner)
        self.selector = msgspec.convert(rest.pop("selector", {}), Selector)
        self.values.check(self.domain)
        super().restore(rest)

    def _publish_advantages(self) -> None:
        if self.is_platformer:
            return
        policy = self.config.policy
        won = policy == "auto" and self.selector.values_win(self.config.selector)
        is_only_choice = policy == "values" or (policy == "auto" and not self.domain.has_player)
        advantages = self.latest_advantages() if won or is_only_choice else ()
        if advantages != self.rulebook.advantages:
            self.rulebook = replace(self.rulebook, advantages=advantages)

"""The default agent: a model-based search and a value policy, and the choice between them."""

from random import Random

from oomdp import Model, State, Transition
from oomdp.config import Config
from oomdp.core.transition import Vector
from oomdp.dynamics.model import Dynamics, dynamics_of
from oomdp_agents.beam.planner import BeamSearch
from oomdp_agents.kwik_rmax import KwikRmax
from oomdp_agents.learned import DynamicsAndValues
from oomdp_agents.planner import Plan
from oomdp_agents.platformer.planner import SpaceTimeAStar
from oomdp_agents.value_policy import ValuePolicy


class EngineSearch:
    """A `Planner` that runs the search of whichever engine the model has at the time.

    `heading` is the direction of progress, if the game has one.
    """

    def __init__(self, heading: Vector | None, config: Config) -> None:
        self._beam, self._astar = BeamSearch(config), SpaceTimeAStar(heading, config)

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        search = self._astar if dynamics_of(model).is_platformer else self._beam
        return search.plan(model, state, rng, optimistic=optimistic)


def plays_by_values(model: Dynamics, training: bool) -> bool:
    """Whether the next action is the value policy's, and not the search's."""
    policy = model.config.policy
    if model.is_platformer or policy == "search":
        return False
    if not model.domain.has_player:  # The search has nothing to steer.
        return True
    if not training:
        return model.rulebook.has_values
    return isinstance(model, DynamicsAndValues) and (
        policy == "values" or model.selector.values_turn
    )


class DefaultAgent(KwikRmax):
    """KWIK-Rmax with two controllers, and the model's own `config`.

    In training the selector alternates between them. In evaluation the value policy plays if the
    rulebook has values. `config.policy` can force either.
    """

    def __init__(
        self, model: Dynamics, heading: Vector | None, rng: Random, *, frozen: bool
    ) -> None:
        super().__init__(model, self, rng, frozen=frozen)
        self._dynamics = model
        self._search = EngineSearch(heading, model.config)
        self._value_policy = ValuePolicy(model.config)

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        """The plan of the controller whose turn it is. An `optimistic` agent is in training."""
        dynamics = self._dynamics
        if plays_by_values(dynamics, training=optimistic):
            self.controller = "values"
            return self._value_policy.plan(model, state, rng, optimistic=optimistic)
        self.controller = "search"
        is_on_trial = isinstance(dynamics, DynamicsAndValues) and dynamics.is_on_trial
        return self._search.plan(model, state, rng, optimistic=optimistic and not is_on_trial)

    def observe(self, transition: Transition) -> None:
        super().observe(transition)
        is_last = transition.ended or transition.truncated
        if is_last and not self._frozen and isinstance(self._dynamics, DynamicsAndValues):
            self._dynamics.end_episode()

    def learn(self, transition: Transition) -> bool:
        model = self._dynamics
        has_values = not model.is_platformer and model.config.policy != "search"
        if not (has_values and isinstance(model, DynamicsAndValues)):
            return model.learn(transition)
        # The values learn from all play, and the model only from the search's. Laws that are fitted
        # to the value policy's blunders make the search timid.
        if plays_by_values(model, training=True):
            model.follow(transition)
        else:
            model.observe(transition)
        model.learn_values(transition)
        if plays_by_values(model, training=True):
            model.engine.interrupt()
        model.fit_if_due(transition)
        return True

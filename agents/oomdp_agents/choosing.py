"""The planner that suits a model of a game on a screen."""

from dataclasses import replace
from random import Random

from oomdp import Model, State
from oomdp.config import Config
from oomdp.core.transition import Vector
from oomdp_agents.forward import ForwardSearch
from oomdp_agents.goals import Direction
from oomdp_agents.planner import Plan, Planner, Step
from oomdp_agents.valuation import Valuation
from oomdp_agents.value_iteration import ValueIteration

# Too fast for anything, so that the heuristic cannot mislead where no speed is known.
_UNKNOWN_PACE_PIXELS = 1e3
# With no edge to make for, a search can only look at what is near.
_UNGUIDED_STATES = 16


def choose_planner(model: Model, heading: Vector | None, size: Vector) -> Planner:
    """By the model's `guidance`. `heading` is the direction of progress; `size` is the screen's."""
    pace, stochastic, simulated = model.guidance()
    where = model.domain.player, heading, size
    if simulated:
        return _ByBody(heading, simulated.config)
    if pace is None:
        if not model.domain.rooms:
            return ValueIteration(Valuation(r_max=1.0), _UNGUIDED_STATES)
        return ForwardSearch(Direction(*where, lambda _: _UNKNOWN_PACE_PIXELS))
    # Its guesses of loss are rough, so each is put to the test as soon as it stands in the way.
    planner = ForwardSearch(Direction(*where, pace), margin=2, max_guessed_loss=0.6)
    # Where nearly every action can slip, planning again after one costs nothing. Slips also make
    # every route dearer than the heuristic says, so that any idle try would seem worth it.
    return replace(planner, deviation_cost=0.0, no_progress_cost=50.0) if stochastic else planner


class _ByBody:
    """A* for a player who has been found to be under gravity. Others go by the model's advantages
    where it offers them, and else by a receding horizon.
    """

    def __init__(self, heading: Vector | None, config: Config) -> None:
        from oomdp_agents.beam.planner import RecedingHorizon
        from oomdp_agents.greedy import Greedy  # numba is slow to import
        from oomdp_agents.platformer.planner import SpaceTimeAStar

        self.steered, self.falling, self.greedy = (
            RecedingHorizon(),
            SpaceTimeAStar(heading, config),
            Greedy(),
        )

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        simulated = model.guidance().simulated
        if simulated and (policy := simulated.policy(optimistic)):
            return Plan((Step(self.greedy.choose(policy, simulated.scene(state), rng)),))
        planner = self.falling if simulated and simulated.scene(state).stance else self.steered
        return planner.plan(model, state, rng, optimistic=optimistic)

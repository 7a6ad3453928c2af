"""The planner that suits a model of a game on a screen."""

from dataclasses import replace

from oomdp import Model
from oomdp.core.transition import Vector
from oomdp_agents.forward import ForwardSearch
from oomdp_agents.goals import Direction
from oomdp_agents.planner import Planner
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
        from oomdp.dynamics.model import dynamics_of  # numba is slow to import
        from oomdp_agents.default import EngineSearch

        return EngineSearch(heading, dynamics_of(model).config)
    if pace is None:
        if not model.domain.rooms:
            return ValueIteration(Valuation(r_max=1.0), _UNGUIDED_STATES)
        return ForwardSearch(Direction(*where, lambda _: _UNKNOWN_PACE_PIXELS))
    # Its guesses of loss are rough, so each is put to the test as soon as it stands in the way.
    planner = ForwardSearch(Direction(*where, pace), margin=2, max_guessed_loss=0.6)
    # Where nearly every action can slip, planning again after one costs nothing. Slips also make
    # every route dearer than the heuristic says, so that any idle try would seem worth it.
    return replace(planner, deviation_cost=0.0, no_progress_cost=50.0) if stochastic else planner

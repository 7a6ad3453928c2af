"""The planner that suits a model of a game on a screen."""

from dataclasses import replace
from random import Random
from typing import NamedTuple

from oomdp import Model, State
from oomdp.core.drift import drifts_of
from oomdp.core.transition import Vector
from oomdp_agents.forward import ForwardSearch
from oomdp_agents.goals import Direction, Payoff, Reach
from oomdp_agents.planner import Plan, Planner
from oomdp_agents.valuation import Valuation
from oomdp_agents.value_iteration import ValueIteration

# Too fast for anything, so that the heuristic cannot mislead where no speed is known.
_UNKNOWN_PACE_PIXELS = 1e3
# With no edge to make for, a search can only look at what is near.
_UNGUIDED_STATES = 16
# Slips and waits make every route dearer than the heuristic says, so without this cost any idle
# try would seem worth it.
_IDLE_TRY_TICKS = 50.0
# Where objects move, each place is a new state at each tick, so the search must be greedier.
_IN_TIME = ForwardSearch(
    Reach(),
    budget=300,
    max_guessed_loss=0.6,
    deviation_cost=0.0,
    deflection_cost=20.0,
    uncertainty_cost=20.0,
    point_cost=40.0,
    negligible=0.02,
    heuristic_weight=2.0,
)


def choose_planner(
    model: Model, heading: Vector | None, size: Vector, whole_game: bool = False
) -> Planner:
    """By the model's `guidance`. `heading` is the direction of progress; `size` is the screen's.

    In a `whole_game` the aim is the score, and not just to leave the screen.
    """
    pace, stochastic, simulated, payoff = model.guidance()
    where = model.domain.player, heading, size
    if simulated:
        from oomdp.dynamics.model import dynamics_of  # numba is slow to import
        from oomdp_agents.default import EngineSearch

        return EngineSearch(heading, dynamics_of(model).config)
    if pace is None:
        if not model.domain.rooms:
            return ValueIteration(Valuation(r_max=1.0), _UNGUIDED_STATES)
        return ForwardSearch(Direction(*where, lambda _: _UNKNOWN_PACE_PIXELS))
    if whole_game and payoff and not heading:
        return replace(_IN_TIME, goal=Payoff(payoff))
    goal = Direction(*where, pace)
    # Its guesses of loss are rough, so each is put to the test as soon as it stands in the way.
    still = ForwardSearch(goal, margin=2, max_guessed_loss=0.6)
    if stochastic:  # Where nearly every action can slip, planning again after one costs nothing.
        still = replace(still, deviation_cost=0.0, no_progress_cost=_IDLE_TRY_TICKS)
    if not whole_game:
        return still
    return _ByMotion(still, replace(_IN_TIME, goal=goal, no_progress_cost=_IDLE_TRY_TICKS))


class _ByMotion(NamedTuple):
    """The forward search, with one set of costs for `still` screens and one for `moving` ones."""

    still: ForwardSearch
    moving: ForwardSearch

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        search = self.moving if drifts_of(state) else self.still
        if optimistic and search is self.moving:
            # Training spends most of its time on a screen that no plan crosses.
            search = replace(search, budget=search.budget // 3)
        return search.plan(model, state, rng, optimistic=optimistic)

"""Playing towards a goal that the user sets, by planning in an abstraction."""

from collections.abc import Sequence
from random import Random

import msgspec

from oomdp import Model, Obj, State
from oomdp.abstraction.language import Wish
from oomdp.core.transition import NOWHERE
from oomdp_agents import ForwardSearch, KwikRmax, Plan
from oomdp_agents.goals import Reach
from oomdp_agents.planner import Step
from oomdp_lab.recipes import Env
from oomdp_lab.runs.episodes import Episode, Moment, Onlooker, run_episode

_DEFAULT_FRAMES = 3_600
# A player who has not moved for more than this many actions gets a random one.
_MAX_STUCK_ACTIONS = 5
# Once a plan has been found, the search may fail this many times in a row before it gives up.
# In Freeway, recovering from one collision takes over 30 actions.
_MAX_FAILED_SEARCHES = 150
# With no heuristic, the search may have to expand every position on the screen.
_SEARCH_BUDGET = 10_000


class Attempt(Episode, frozen=True):
    """An episode that ends once the goal is `reached`. If it is not, `why` says why."""

    reached: bool = False
    why: str | None = None


class _NoPlanError(Exception):
    """The search has given up on the goal."""


class _GoalPlanner:
    """A forward search that gives up if it finds no plan at the start, or none for a long time.

    It retries because an unpredicted outcome can leave the player in a state that the model does
    not know, and because an obstacle may move away.
    It acts at random while the player is not drawn, or is held in place by a wrong prediction.
    """

    def __init__(self, search: ForwardSearch) -> None:
        self._search = search
        self._failures_left = 0
        self._stuck_actions = 0
        self._last_player: Obj | None = None

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        player = state.first(model.domain.player)
        self._stuck_actions = self._stuck_actions + 1 if player == self._last_player else 0
        self._last_player = player
        if player is None or self._stuck_actions > _MAX_STUCK_ACTIONS:
            return Plan((Step(rng.randrange(model.domain.action_count)),))
        plan = self._search.plan(model, state, rng, optimistic=optimistic)
        if plan.complete:
            self._failures_left = _MAX_FAILED_SEARCHES
            return plan
        if self._failures_left == 0:
            raise _NoPlanError
        self._failures_left -= 1
        return Plan(_waiting_steps(model, state)[:1] or plan.steps[:1])


def _waiting_steps(model: Model, state: State) -> tuple[Step, ...]:
    """Return the actions that are known to leave the state unchanged, more likely than not."""
    return tuple(
        Step(action)
        for action in range(model.domain.action_count)
        for outcome in model.predict(state, action) or ()
        if outcome.state == state and outcome.probability > 0.5
    )


def pursue(
    wish: Wish,
    model: Model,
    env: Env,
    rng: Random,
    onlookers: Sequence[Onlooker],
    frames: int | None = None,
) -> Attempt:
    """Play until the goal holds after an action, no plan leads to it, or the episode is over."""
    search = ForwardSearch(Reach(wish.holds), budget=_SEARCH_BUDGET, min_retry_probability=0.1)
    agent = KwikRmax(model, _GoalPlanner(search), rng, frozen=True)
    record, reached, why = Episode(), False, "the episode ended first"

    def watch(moment: Moment) -> None:
        nonlocal record, reached
        record, transition = moment.episode, moment.transition
        # The goal refers to this screen, so a state of the next one cannot satisfy it.
        reached = transition.crossed == NOWHERE and wish.holds(transition.next_state)

    try:
        run_episode(
            env,
            model,
            rng,
            [*onlookers, watch],
            frozen=True,
            frames=frames or _DEFAULT_FRAMES,
            stop=lambda: reached,
            agent=agent,
        )
    except _NoPlanError:
        why = "the abstraction knows no way there"
    if model.warning:
        why += f". {model.warning}"
    return Attempt(**msgspec.structs.asdict(record), reached=reached, why=None if reached else why)

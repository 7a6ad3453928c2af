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

_FRAMES, _PATIENCE, _TRIES = 3_600, 5, 30
# With no heuristic, the search may have to look at every place on the screen.
_BUDGET = 10_000


class Attempt(Episode, frozen=True):
    """An episode that ends once the goal is `reached`. If it is not, `why` says why."""

    reached: bool = False
    why: str | None = None


class _NoWay(Exception):
    pass


class _GivingUp:
    """A search that gives up if it finds no way at the start, or none several times running.

    A surprise can leave the player somewhere odd, from where any action brings him back, and what
    bars the way may move on. Some games do not draw him at first, and a wrong prediction can hold
    him in place; then any action is tried.
    """

    def __init__(self, search: ForwardSearch) -> None:
        self._search, self._tries = search, 0
        self._stuck = 0
        self._last: Obj | None = None

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        player = state.first(model.domain.player)
        self._stuck, self._last = (self._stuck + 1) * (player == self._last), player
        if player is None or self._stuck > _PATIENCE:
            return Plan((Step(rng.randrange(model.domain.action_count)),))
        plan = self._search.plan(model, state, rng, optimistic=optimistic)
        self._tries = _TRIES if plan.complete else self._tries - 1
        if self._tries < 0:
            raise _NoWay
        return plan if plan.complete else Plan(_waits(model, state)[:1] or plan.steps[:1])


def _waits(model: Model, state: State) -> tuple[Step, ...]:
    """The actions that are known to leave things as they are, more likely than not."""
    actions = range(model.domain.action_count)
    outcomes = ((action, o) for action in actions for o in model.predict(state, action) or ())
    return tuple(Step(action) for action, o in outcomes if o.state == state and o.probability > 0.5)


def pursue(
    wish: Wish,
    model: Model,
    env: Env,
    rng: Random,
    onlookers: Sequence[Onlooker],
    frames: int | None = None,
) -> Attempt:
    """Play until the goal holds after an action, no plan leads to it, or the episode is over."""
    search = ForwardSearch(Reach(wish.holds), budget=_BUDGET, min_retry_probability=0.1)
    agent = KwikRmax(model, _GivingUp(search), rng, frozen=True)
    record, reached, why = Episode(), False, "the episode ended first"

    def watch(moment: Moment) -> None:
        nonlocal record, reached
        record, transition = moment.episode, moment.transition
        # After a crossing the scene is another screen's, and the goal was not set there.
        reached = transition.crossed == NOWHERE and wish.holds(transition.next_state)

    shown = [*onlookers, watch]
    try:
        run_episode(
            env,
            model,
            rng,
            shown,
            frozen=True,
            frames=frames or _FRAMES,
            stop=lambda: reached,
            agent=agent,
        )
    except _NoWay:
        why = "the abstraction knows no way there"
    why += f". {model.warning}" if model.warning else ""
    return Attempt(**msgspec.structs.asdict(record), reached=reached, why=None if reached else why)

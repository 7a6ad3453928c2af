"""What every model and every planner must do. The shipped ones pass the same checks."""

import json
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from random import Random
from typing import Any

from oomdp import Domain, Doormax, Model, State, Transition
from oomdp.worlds import Taxi
from oomdp_agents import KwikRmax, Plan, Step, episode
from oomdp_lab.plugins.checked import CheckedModel, CheckedPlanner
from oomdp_lab.plugins.loading import BreachError, Plugin
from oomdp_lab.recipes import Env, domain_of, find_game, open_env
from oomdp_roms.options import ConsoleOptions

_ASKED_TRANSITIONS = 200


class _RandomPlanner:
    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        return Plan((Step(rng.randrange(model.domain.action_count)),))


def check_model(
    factory: Callable[[Domain], Model] | str, game: str | Env = "taxi", steps: int = 1_000
) -> None:
    """Teach a model `steps` random actions of `game`, and hold it to the `Model` protocol.

    Raises InputError, naming the method at fault, unless a new model knows nothing, every answer
    has the right form, an action that does not exist is an error, asking changes nothing, and a
    copy made through JSON answers the same. It does not judge how good the predictions are.
    """
    plugin = Plugin.of(factory)
    env = open_env(find_game(game), "score", 0, ConsoleOptions()) if isinstance(game, str) else game
    domain = domain_of(env)
    model, copy = (CheckedModel(plugin.name, plugin.make("predict", domain), domain) for _ in "ab")

    def require(holds: bool, method: str, rule: str) -> None:
        if not holds:
            raise BreachError(f"{plugin.name}: {method}() {rule}")

    with closing(env):
        start = model.believe(env.reset(seed=0)[0], None)
        require(model.predict(start, 0) is None, "predict", "must return None until it has learned")
        seen = _wander(env, model, steps)[:_ASKED_TRANSITIONS]
    for wrong in (-1, domain.action_count, domain.actions[0]):
        rule = f"must raise for the action {wrong!r}; call self.domain.check(action)"
        require(_raises(model.predict, start, wrong), "predict", rule)
    saved = json.dumps(model.to_json())
    copy.restore(json.loads(saved))
    for transition in seen:
        same = _answers(copy, transition) == _answers(model, transition)
        require(same, "restore", "must give a model that predicts as the saved one does")
    require(copy.rules() == model.rules(), "restore", "must give a model with the same rules")
    require(json.dumps(model.to_json()) == saved, "predict", "must not change what to_json() gives")
    kept = json.loads(json.dumps(copy.to_json())) == json.loads(saved)  # 0 may come back as 0.0
    require(kept, "restore", "must keep all that to_json() gave")


def check_planner(planner: object) -> None:
    """Hold a planner, or a factory of one, to the `Planner` protocol, on Taxi.

    Raises InputError unless it gives legal plans, both with a model that knows nothing and with
    one that has learned, repeats itself for the same generator, and leaves the model as it was.
    """
    plugin, world = Plugin.of(planner), Taxi()
    model = Doormax(world.domain)
    for steps in (0, 300):
        _wander(world, model, steps)
        state, saved = world.reset(seed=0)[0], model.to_json()
        for optimistic in (True, False):
            twins = (CheckedPlanner(plugin.name, plugin.make("plan", world.domain)) for _ in "ab")
            plans = [each.plan(model, state, Random(0), optimistic=optimistic) for each in twins]
            if plans[0] != plans[1]:
                raise BreachError(f"{plugin.name}: plan() must take all its chance from `rng`")
        if model.to_json() != saved:
            raise BreachError(f"{plugin.name}: plan() must not change the model")


def _wander(env: Env, model: Model, steps: int) -> list[Transition]:
    seen: list[Transition] = []
    while len(seen) < steps:
        agent = KwikRmax(model, _RandomPlanner(), Random(len(seen)))
        seen += [t for t, _ in islice(episode(env, agent, len(seen)), steps - len(seen))]
    return seen


def _answers(model: Model, transition: Transition) -> list[Any]:
    """Beliefs may be compared by identity, so they are left out."""
    state = model.believe(transition.state, None)
    asked = (ask(state, transition.action) for ask in (model.predict, model.guess))
    return [found and [(o.state.objects, *o[1:]) for o in found] for found in asked]


def _raises(ask: Callable[..., object], *arguments: object) -> bool:
    try:
        ask(*arguments)
    except BreachError:
        return True
    return False

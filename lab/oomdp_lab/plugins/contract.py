"""The contract tests that a user can run on a model or a planner."""

import json
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from random import Random
from typing import Any

from oomdp import Domain, Doormax, Model, State, Transition
from oomdp.core.blame import BreachError
from oomdp.worlds import Taxi
from oomdp_agents import KwikRmax, Plan, Step, episode
from oomdp_lab.plugins.checked import CheckedModel, CheckedPlanner
from oomdp_lab.plugins.loading import Plugin
from oomdp_lab.recipes import Env, domain_of, find_game, open_env
from oomdp_roms.options import ConsoleOptions

_COMPARED_TRANSITIONS = 200


class _RandomPlanner:
    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        return Plan((Step(rng.randrange(model.domain.action_count)),))


def check_model(
    factory: Callable[[Domain], Model] | str, game: str | Env = "taxi", steps: int = 1_000
) -> None:
    """Train a model on `steps` random actions of `game`, and check it against the `Model` protocol.

    Raises InputError, naming the method at fault, unless all of these hold:

    - An untrained model predicts None, which means "unknown".
    - Every return value has the right form.
    - An action that does not exist raises an error.
    - Predicting does not change the model.
    - A copy made through JSON predicts the same, and has the same rules.

    It does not judge how accurate the predictions are.
    """
    plugin = Plugin.of(factory)
    env = open_env(find_game(game), "score", 0, ConsoleOptions()) if isinstance(game, str) else game
    domain = domain_of(env)
    model = CheckedModel(plugin.name, plugin.make("predict", domain), domain)
    copy = CheckedModel(plugin.name, plugin.make("predict", domain), domain)

    def require(holds: bool, method: str, rule: str) -> None:
        if not holds:
            raise BreachError(f"{plugin.name}: {method}() {rule}")

    with closing(env):
        start = model.believe(env.reset(seed=0)[0], None)
        require(model.predict(start, 0) is None, "predict", "must return None until it has learned")
        seen = _train_at_random(env, model, steps)[:_COMPARED_TRANSITIONS]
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
    """Check a planner, or a factory of one, against the `Planner` protocol, on Taxi.

    Raises InputError unless all of these hold, with an untrained model and with a trained one:

    - Its plans are legal.
    - The same random generator gives the same plan.
    - Planning does not change the model.
    """
    plugin, world = Plugin.of(planner), Taxi()
    model = Doormax(world.domain)
    for steps in (0, 300):
        _train_at_random(world, model, steps)
        state, saved = world.reset(seed=0)[0], model.to_json()
        for optimistic in (True, False):
            plans = []
            for _ in range(2):
                fresh = CheckedPlanner(plugin.name, plugin.make("plan", world.domain))
                plans.append(fresh.plan(model, state, Random(0), optimistic=optimistic))
            if plans[0] != plans[1]:
                raise BreachError(f"{plugin.name}: plan() must take all its randomness from `rng`")
        if model.to_json() != saved:
            raise BreachError(f"{plugin.name}: plan() must not change the model")


def _train_at_random(env: Env, model: Model, steps: int) -> list[Transition]:
    """Update the model on `steps` uniformly random actions, and return their transitions."""
    seen: list[Transition] = []
    while len(seen) < steps:
        agent = KwikRmax(model, _RandomPlanner(), Random(len(seen)))
        seen += [t for t, _ in islice(episode(env, agent, len(seen)), steps - len(seen))]
    return seen


def _answers(model: Model, transition: Transition) -> list[Any]:
    """What the model predicts and guesses for the transition's state and action.

    The belief in each state is left out, because a belief may compare by identity.
    """
    state = model.believe(transition.state, None)
    asked = (ask(state, transition.action) for ask in (model.predict, model.guess))
    return [found and [(o.state.objects, *o[1:]) for o in found] for found in asked]


def _raises(ask: Callable[..., object], *arguments: object) -> bool:
    try:
        ask(*arguments)
    except BreachError:
        return True
    return False

"""Building envs, models and agents from the names of games, tasks and agents."""

from dataclasses import asdict, replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, cast

import gymnasium

from oomdp import Domain, Doormax, InputError, Kool, Model, State
from oomdp.config import Config
from oomdp.core.domain import AddedTerms
from oomdp.core.errors import unknown_name
from oomdp.core.model import Learned
from oomdp.learners.tabular import Flat
from oomdp.worlds import WORLDS, World
from oomdp_agents import Agent, ForwardSearch, KwikRmax, Planner
from oomdp_agents.agent import ModelFree
from oomdp_agents.choosing import choose_planner
from oomdp_agents.goals import Reach
from oomdp_lab import small_worlds
from oomdp_lab.plugins.loading import Plugin, is_plugin
from oomdp_lab.plugins.terms import load_terms
from oomdp_roms import AtariEnv, Profile, load_profile
from oomdp_roms.options import ConsoleOptions

Env = AtariEnv | World


class SmallWorld(NamedTuple):
    """A small world's name, and the `terms` that a user adds. It takes a profile's place."""

    game: str
    terms: AddedTerms = ()

    def make(self) -> World:
        world = WORLDS[self.game]()
        world.domain = world.domain.with_terms(self.terms)
        return world


Game = Profile | SmallWorld


class Task(NamedTuple):
    """A task's default agent, training budget, and most idle frames at the start of an episode."""

    agent: str
    frames: int
    noops: int = 0


_TASKS = {
    "first-screen": Task("doormax", 30_000),
    "score": Task("dynamics", 400_000, 30),
    # A model that generalises would soon consider every state known, and stop exploring.
    "explore": Task("rmax", 100_000),
}
# The default budget of a user's own agent in a small world.
_PLUGIN_STEPS = 3_000


_PUBLISHED = {"doormax": Doormax, "kool": Kool}
# KOOL's parameters. A whole game has more terms that matter, and more outcomes, than one screen.
_FOR_A_SCREEN: dict[str, Any] = {"d": 8, "m": 3, "thorough": False}
_FOR_A_GAME = _FOR_A_SCREEN | {"d": 16, "max_prior": 2.0, "losses_apart": True}


def find_game(name: str | Path) -> Game:
    """Return the small world or the profile that a name or a path stands for."""
    world = str(name).strip().lower().replace("_", "-")
    if world in WORLDS:
        return SmallWorld(world)
    return load_profile(name, also=WORLDS)


def with_terms(game: Game, given: object) -> Game:
    """Return `game` with a user's terms, which are `given` as a list or as `module:LIST`."""
    terms = load_terms(given, domain_of(game))
    if not terms:
        return game
    if isinstance(game, SmallWorld):
        return game._replace(terms=terms)
    return replace(game, terms=terms)


def task_defaults(game: Game | None, task: str, agent: str | None) -> Task:
    """Return the defaults of `task`. `game` is None if its profile is yet to be discovered."""
    if task not in _TASKS:
        raise unknown_name("task", task, _TASKS)
    if agent == "random":
        raise InputError("random learns nothing; score it with `oomdp benchmark --agent random`")
    if not isinstance(game, SmallWorld):
        if agent == "rmax" and task != "explore":
            raise InputError("on a cartridge, rmax serves only --task explore; leave out --agent")
        return _TASKS[task]
    if task != "score":
        raise InputError(f"{game.game} has no screens; leave out --task")
    agent = agent or small_worlds.default_agent(WORLDS[game.game]())
    return Task(agent, _PLUGIN_STEPS if is_plugin(agent) else small_worlds.recipe(agent).steps)


def open_env(
    game: Game,
    task: str,
    noops: int,
    console: ConsoleOptions,
    grow: bool = False,
    correct: bool = False,
) -> Env:
    """Create the env. `grow` and `correct` are `AtariEnv`'s, and let it revise the profile."""
    if isinstance(game, Profile):
        return AtariEnv(game, task=task, noops=noops, grow=grow, correct=correct, **asdict(console))
    options = asdict(console) | {"sticky": console.sticky or None, "noops": noops or None}
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{game.game} has no emulator; leave out --{given[0]}")
    return game.make()


def domain_of(game: Game | Env) -> Domain:
    """Return the classes, actions and terms of a game or an env."""
    if isinstance(game, SmallWorld):
        return game.make().domain
    return game.profile.domain if isinstance(game, AtariEnv) else game.domain


def new_model(
    agent: str | Plugin, game: Game, config: Config | None = None, task: str = "score"
) -> Learned:
    """Create an untrained model of `game` for the named agent, or from a user's factory.

    Only `dynamics` has a `config`.
    """
    if isinstance(agent, Plugin):
        return cast(Learned, agent.make("predict", domain_of(game)))
    if isinstance(game, SmallWorld):
        return small_worlds.recipe(agent).model(game.make())
    if agent == "dynamics":
        from oomdp_agents.learned import DynamicsAndValues  # numba is slow to import

        return DynamicsAndValues(game.domain, config)
    if agent == "rmax":
        return Flat(game.domain)
    if agent not in _PUBLISHED:
        raise unknown_name("agent", agent, [*_PUBLISHED, "rmax", "dynamics"])
    parameters = _FOR_A_GAME if task == "score" else _FOR_A_SCREEN
    return cast(Model, _PUBLISHED[agent](game.domain, **parameters))


def make_agent(
    env: gymnasium.Env[State, int],
    model: Learned | None = None,
    *,
    planner: Planner | None = None,
    rng: Random | None = None,
    frozen: bool = False,
) -> Agent:
    """Create the agent that `oomdp train` would run in `env`.

    `frozen=True` means evaluation, as in `oomdp play`: the agent neither learns nor explores.

    `env` is a game or small world of this package, under any wrappers that leave its states alone.
    `model` defaults to a new one of the task's default kind, `planner` to the one that suits the
    model, and `rng` to `Random(0)`. Unless it is frozen, the agent changes `model` as it observes.
    """
    world, rng = env.unwrapped, rng or Random(0)
    if isinstance(world, World):
        model = model or small_worlds.recipe(small_worlds.default_agent(world)).model(world)
        if planner is None:
            return small_worlds.new_agent(model, world, rng, frozen=frozen)
    elif isinstance(world, AtariEnv):
        model = model or new_model(
            task_defaults(world.profile, world.task, None).agent, world.profile, task=world.task
        )
        if planner is None and world.task == "explore" and not frozen:
            planner = ForwardSearch(Reach(), max_guessed_loss=0.0)
        if planner is None and cast(Model, model).guidance().simulated is model:
            from oomdp.dynamics.model import dynamics_of  # numba is slow to import
            from oomdp_agents.default import DefaultAgent

            dynamics = dynamics_of(cast(Model, model))
            return DefaultAgent(dynamics, world.profile.heading, rng, frozen=frozen)
        screen = world.profile.appearance.screen
        size = screen.width, screen.height
        heading, whole_game = world.profile.heading, world.task == "score"
        planner = planner or choose_planner(cast(Model, model), heading, size, whole_game)
    else:
        raise InputError(f"{world} has no objects; make an env whose id begins with oomdp/")
    if isinstance(model, ModelFree):
        raise InputError(
            "this agent learns values, and has no model to plan in; leave out --planner"
        )
    return KwikRmax(cast(Model, model), planner, rng, frozen=frozen)

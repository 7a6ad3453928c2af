"""What goes with each name: of a game or small world, of a task, and of an agent."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple, cast

from oomdp import Arena, Contact, Domain, Doormax, InputError, Kool, Model
from oomdp.errors import unknown_name
from oomdp.model import Learned
from oomdp.tabular import Flat
from oomdp.worlds import WORLDS, World
from oomdp_agents import Agent, Direction, ForwardSearch, KwikRmax
from oomdp_agents.foresight import Foresight
from oomdp_agents.goals import Reach
from oomdp_lab import small_worlds
from oomdp_roms import AtariEnv, Profile, load_profile
from oomdp_roms.options import ConsoleOptions

Env = AtariEnv | World


class SmallWorld(NamedTuple):
    """Stands where a cartridge has its profile."""

    game: str


Game = Profile | SmallWorld


class Task(NamedTuple):
    """A task's defaults."""

    agent: str
    frames: int
    noops: int = 0


_TASKS = {
    "first-screen": Task("doormax", 30_000),
    "score": Task("contact", 400_000, 30),
    # A model that generalises would soon call all known, and leave the odd corners unvisited.
    "explore": Task("rmax", 100_000),
}
_MODELS: dict[str, Callable[[Domain], Model]] = {
    "doormax": Doormax,
    "contact": lambda domain: Contact(domain) if domain.rooms else Arena(domain),
    "kool": partial(Kool, d=8, m=3, thorough=False),
    "rmax": Flat,
}


def find_game(name: str | Path) -> Game:
    world = str(name).strip().lower().replace("_", "-")
    if world in WORLDS:
        return SmallWorld(world)
    return load_profile(name, also=WORLDS)


def task_defaults(game: Game | None, task: str, agent: str | None) -> Task:
    """`game` is None for a cartridge that is yet to be discovered."""
    if task not in _TASKS:
        raise unknown_name("task", task, _TASKS)
    if not isinstance(game, SmallWorld):
        if agent == "rmax" and task != "explore":
            raise InputError("on a cartridge, rmax serves only --task explore; leave out --agent")
        return _TASKS[task]
    if task != "score":
        raise InputError(f"{game.game} has no screens; leave out --task")
    agent = agent or small_worlds.default_agent(WORLDS[game.game]())
    return Task(agent, small_worlds.recipe(agent).steps)


def open_env(game: Game, task: str, noops: int, console: ConsoleOptions) -> Env:
    if isinstance(game, Profile):
        return AtariEnv(game, task=task, noops=noops, **asdict(console))
    options = asdict(console) | {"sticky": console.sticky or None, "noops": noops or None}
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{game.game} has no emulator; leave out --{given[0]}")
    return WORLDS[game.game]()


def new_model(agent: str, game: Game) -> Learned:
    if isinstance(game, SmallWorld):
        return small_worlds.recipe(agent).model(WORLDS[game.game]())
    if agent not in _MODELS:
        raise unknown_name("agent", agent, _MODELS)
    return _MODELS[agent](game.domain)


def new_agent(model: Learned, env: Env, rng: Random, *, frozen: bool) -> Agent:
    if isinstance(env, World):
        return small_worlds.new_agent(model, env, rng, frozen=frozen)
    if env.task == "explore" and not frozen:
        return KwikRmax(cast(Model, model), ForwardSearch(Reach(), fear=0.0), rng)
    return atari_agent(model, env.profile, rng, frozen=frozen)


def atari_agent(model: Learned, profile: Profile, rng: Random, *, frozen: bool) -> KwikRmax:
    if isinstance(model, Arena):
        # Its heuristic is nearly exact, and an action that it cannot predict must be tried.
        search = ForwardSearch(Foresight(model, profile.heading), budget=24, curiosity=1e4)
        return KwikRmax(model, search, rng, frozen=frozen)
    screen = profile.appearance.screen
    where = profile.player, profile.heading, (screen.width, screen.height)
    if isinstance(model, Contact):
        search = ForwardSearch(Direction(*where, model.pace, model), linger=80)
        return KwikRmax(model, search, rng, frozen=frozen)
    if isinstance(model, Flat):
        # A table knows no speeds. A pace too fast for anything keeps the heuristic from misleading.
        return KwikRmax(model, ForwardSearch(Direction(*where, lambda _: 1e3)), rng, frozen=frozen)
    assert isinstance(model, Doormax | Kool)
    # Its guesses of loss are rough, so each is put to the test as soon as it stands in the way.
    planner = ForwardSearch(Direction(*where, model.terms.paths.pace), margin=2, fear=0.6)
    if isinstance(model, Kool):
        # Nearly every action can slip, and planning again after one costs nothing. Slips also
        # make every route dearer than the heuristic says, so that any idle try would seem worth it.
        planner = replace(planner, detour=0.0, aimless=50.0)
    return KwikRmax(model, planner, rng, frozen=frozen)

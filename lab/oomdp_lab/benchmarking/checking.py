"""Resolving and validating a benchmark's games and agent, before any training starts."""

from collections.abc import Sequence
from pathlib import Path

from joblib.externals.loky.backend.reduction import dumps
from msgspec.structs import replace

from oomdp import InputError
from oomdp.core.blame import blamed
from oomdp.core.errors import unknown_name
from oomdp_lab.benchmarking.anchors import ATARI_57, ATARI_100K
from oomdp_lab.benchmarking.evaluation import frozen_copy
from oomdp_lab.benchmarking.spec import BY_GAME, RANDOM, Entry, Protocol
from oomdp_lab.plugins.loading import DEFAULT_PLANNER, Plugin, is_plugin
from oomdp_lab.recipes import SmallWorld, new_model, task_defaults
from oomdp_lab.runs.opening import check_budget, resolve_game
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import Settings
from oomdp_roms import Profile, load_profile
from oomdp_roms.cartridge import canonical, read_rom
from oomdp_roms.options import sticky_of_name
from oomdp_roms.profile import parse_profile, shipped_profiles

SUITES = {"atari-100k": ATARI_100K, "atari-57": ATARI_57}


def find_agent(agent: object, planner: object) -> tuple[str, dict[str, Plugin]]:
    """Return the agent's name, and the user's plug-ins under the keys "agent" and "planner"."""
    plugins = {"agent": Plugin.of(agent)} if is_plugin(agent) else {}
    if planner not in (None, DEFAULT_PLANNER):
        plugins["planner"] = Plugin.of(planner)
    for plugin in plugins.values():
        blamed(f"{plugin.name} must be picklable, to go to a worker", dumps, plugin)
    if "agent" in plugins:
        return plugins["agent"].name, plugins
    name = BY_GAME if agent is None else str(agent).lower()
    if name == RANDOM and plugins:
        raise InputError("random play has no model to plan in; leave out --planner")
    if name not in (RANDOM, BY_GAME):
        _check_agent_name(name)
    return name, plugins


def default_sticky(games: Sequence[str | Path]) -> float:
    """The probability of sticky actions that ids such as `ALE/Pong-v5` stand for, or else 0."""
    stated = {sticky for game in games if (sticky := sticky_of_name(game)) is not None}
    if len(stated) > 1:
        raise InputError("these ids differ in their sticky actions; choose one with --sticky")
    return stated.pop() if stated else 0.0


def find_entries(games: Sequence[str | Path], suite: str | None, protocol: Protocol) -> list[Entry]:
    """One entry for each game. A profile in `games` takes the place of its game in the suite."""
    suites = {canonical(name): members for name, members in SUITES.items()}
    if suite is not None and canonical(suite) not in suites:
        raise unknown_name("suite", suite, SUITES)
    entries: dict[str, Entry] = {}
    for game in games:
        entry = _entry(game, protocol)
        if entries.setdefault(entry.game, entry) != entry:
            raise InputError(f"{game} is a second profile of {entry.game}; benchmark them apart")
    if suite is not None:
        for game in suites[canonical(suite)]:
            if game not in entries:
                entries[game] = _entry(game, protocol)
    if not entries:
        raise InputError("there is no game to benchmark; name some, or give --suite atari-100k")
    return list(entries.values())


def settle_agent(entries: Sequence[Entry], protocol: Protocol) -> Protocol:
    """The protocol with the default agent's own name, if all these games have the same default."""
    names = {_agent_of(entry, protocol) for entry in entries}
    return replace(protocol, agent=names.pop()) if len(names) == 1 else protocol


def check_models(entries: Sequence[Entry], protocol: Protocol, plugins: dict[str, Plugin]) -> None:
    """Make a model for each game that has a profile, so that a broken plug-in is found early.

    With plug-ins, also save and restore the model and make the planner, as an evaluation would.
    """
    for entry in entries:
        if entry.profile is None:
            continue
        profile = parse_profile(entry.profile)
        agent = _agent_of(entry, protocol)
        settings = Settings(profile.game, "score", agent, 1, planner=protocol.planner)
        model = new_model(plugins.get("agent", agent), profile)
        if plugins:
            frozen_copy(Run(Path(), settings, profile, model, plugins=plugins)).planner()


def _check_agent_name(name: str) -> None:
    """Raise InputError unless `name` is a shipped agent that can play a whole game."""
    task_defaults(None, "score", name)
    any_profile = load_profile(next(iter(shipped_profiles())))
    new_model(name, any_profile)


def _agent_of(entry: Entry, protocol: Protocol) -> str:
    if protocol.agent != BY_GAME:
        return protocol.agent
    profile = parse_profile(entry.profile) if entry.profile else None
    return task_defaults(profile, "score", None).agent


def _entry(game: str | Path, protocol: Protocol) -> Entry:
    """The entry for a game's name or a profile's path. Raises InputError if it cannot be run."""
    if str(game).startswith("~/"):
        game = Path(game).expanduser()
    name, found = resolve_game(game, discover=False)
    if isinstance(found, SmallWorld):
        raise InputError(f"{name} is a small world, with no human score; see `oomdp experiment`")
    if protocol.discover:
        name, found = resolve_game(game, discover=True)
    # Both calls are made for their errors: a missing ROM, or a mode that the game lacks.
    read_rom(name)
    if (protocol.mode, protocol.difficulty) != (None, None):
        protocol.emulator(name)
    if protocol.agent == RANDOM:
        return Entry(name, "no profile")
    check_budget(protocol.frames, found)
    if not isinstance(found, Profile):
        return Entry(name, "drafted profile")
    shipped = name in shipped_profiles() and load_profile(name).text == found.text
    return Entry(name, "shipped profile" if shipped else "own profile", found.text)

"""Running a benchmark's seeds, and writing its folder."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from oomdp_lab.benchmarking import plots, tables
from oomdp_lab.benchmarking.checking import (
    check_models,
    default_sticky,
    find_agent,
    find_entries,
    settle_agent,
)
from oomdp_lab.benchmarking.spec import RANDOM, Entry, Protocol, Result
from oomdp_lab.benchmarking.summary import final_score, summarise
from oomdp_lab.benchmarking.trial import run_trial
from oomdp_lab.experiments.fingerprint import fingerprint
from oomdp_lab.experiments.folder import (
    CRASHES,
    claimed,
    earlier_folders,
    finished_seeds,
    read_header,
)
from oomdp_lab.experiments.runner import MAX_SEEDS, run_seeds
from oomdp_lab.experiments.spec import Key
from oomdp_lab.experiments.workers import Workers
from oomdp_lab.runs.files import read_json, write_atomically
from oomdp_lab.runs.settings import MAX_SEED, check_range

_GAME_PREFIX = "game "


def benchmark(
    games: Sequence[str | Path] | str | Path = (),
    *,
    suite: str | None = None,
    agent: object = None,
    planner: object = None,
    seeds: int = 3,
    first_seed: int = 0,
    frames: int = 400_000,
    eval_every: int = 100_000,
    episodes: int = 10,
    discover: bool = False,
    sticky: float | None = None,
    noops: int = 30,
    mode: int | None = None,
    difficulty: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Train and evaluate the seeds that the folder `out` lacks, as `oomdp benchmark` does.

    Returns that command's JSON, for the games and seeds asked for. The folder's files cover all its
    current seeds. A stored seed is reused only if the same code and plug-in state made it. Other
    results are moved to a subfolder, and listed under "earlier".

    `agent` and `planner` may be names, factories or objects. Each run gets a copy of an object.
    A "refused" seed is finished, and a "failed" one is tried again. Both count as random play.
    """
    check_range("--seeds", seeds, 1, MAX_SEEDS)
    check_range("--first-seed", first_seed, 0, MAX_SEED - seeds + 1)
    if isinstance(games, str | Path):
        games = [games]
    name, plugins = find_agent(agent, planner)
    # Taken before any of the user's code is called, since a call may change its state.
    code = fingerprint(plugins)
    if name == RANDOM:
        frames, eval_every, discover = 0, 0, False
    protocol = Protocol(
        agent=name,
        planner=plugins["planner"].name if "planner" in plugins else None,
        frames=frames,
        eval_every=min(eval_every, frames),
        episodes=episodes,
        discover=discover,
        sticky=default_sticky(games) if sticky is None else float(sticky),
        noops=noops,
        mode=mode,
        difficulty=difficulty,
    )
    entries = find_entries(games, suite, protocol)
    protocol = settle_agent(entries, protocol)
    check_models(entries, protocol, plugins)
    workers = Workers(jobs, ray, isolated=True)
    folder = Path(out or _default_folder(protocol, entries, code))
    arms = {
        entry.game: partial(run_trial, entry, protocol, plugins, folder.absolute())
        for entry in entries
    }
    wanted = [(game, seed) for seed in range(first_seed, first_seed + seeds) for game in arms]
    with claimed(folder, "benchmark", {"--agent": code}, _terms(protocol, entries)) as held_terms:
        earlier = [_earlier_results(path) for path in earlier_folders(folder)]
        _, crashes = run_seeds(arms, Result, wanted, folder, workers, progress)
        profiles = _profiles_by_game(held_terms)
        results = finished_seeds(folder, profiles, Result)
        outcomes = {**_update_crashes(folder, crashes, results), **results}
        _write_outputs(folder, summarise(protocol, profiles, dict(sorted(outcomes.items()))))
    asked = {key: outcomes[key] for key in wanted}
    return summarise(protocol, profiles, asked) | {"earlier": earlier, "out": str(folder)}


def _terms(protocol: Protocol, entries: Sequence[Entry]) -> dict[str, Any]:
    """The options and profiles that the results depend on, as the folder's header names them."""
    options = msgspec.structs.asdict(protocol)
    terms = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    return terms | {_GAME_PREFIX + entry.game: entry.identity for entry in entries}


def _profiles_by_game(terms: Mapping[str, Any]) -> dict[str, str]:
    """The identity of each game's profile, from the terms of a folder's header."""
    return {
        key.removeprefix(_GAME_PREFIX): identity
        for key, identity in terms.items()
        if key.startswith(_GAME_PREFIX)
    }


def _default_folder(protocol: Protocol, entries: Sequence[Entry], code: str) -> Path:
    """A name that changes with the protocol, the user's own profiles and the fingerprint `code`."""
    own_profiles = sorted(entry.identity for entry in entries if entry.given == "own profile")
    digest = sha256(msgspec.json.encode([protocol, own_profiles, code])).hexdigest()
    name = f"benchmark-{protocol.agent[:60]}-{protocol.frames}-{digest[:6]}"
    return Path("runs", re.sub(r"[^\w-]+", "-", name))


def _earlier_results(folder: Path) -> dict[str, Any]:
    """The scores of the seeds in a folder that has been set aside, by game."""
    games = _profiles_by_game(read_header(folder).terms)
    runs: dict[str, list[float | None]] = {}
    for (game, _), result in finished_seeds(folder, games, Result).items():
        runs.setdefault(game, []).append(final_score(game, result))
    return {"out": str(folder), "runs": runs}


def _update_crashes(
    folder: Path, crashes: Mapping[Key, str], results: Mapping[Key, Result]
) -> dict[Key, Result | str]:
    """Save and return the cause of each crash, new or stored, whose seed still has no result."""
    path = folder / CRASHES
    stored = read_json(path, list[tuple[Key, str]]) if path.exists() else []
    unresolved = {key: cause for key, cause in [*stored, *crashes.items()] if key not in results}
    if unresolved:
        write_atomically(path, msgspec.json.encode(list(unresolved.items())))
    else:
        path.unlink(missing_ok=True)
    return dict(unresolved)


def _write_outputs(folder: Path, summary: dict[str, Any]) -> None:
    write_atomically(folder / "results.json", msgspec.json.format(msgspec.json.encode(summary)))
    write_atomically(folder / "results.csv", tables.as_csv(summary))
    write_atomically(folder / "table.md", tables.as_markdown(summary).encode())
    write_atomically(folder / "curves.png", plots.curves(summary))
    write_atomically(folder / "hns.png", plots.hns_by_game(summary))

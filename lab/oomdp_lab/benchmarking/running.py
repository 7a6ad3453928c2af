"""Running a benchmark's seeds, and writing its folder."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from oomdp_lab.benchmarking import plots, sweeps, tables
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
from oomdp_lab.experiments.runner import MAX_SEEDS, SeedBatch, run_seeds
from oomdp_lab.experiments.spec import Key
from oomdp_lab.experiments.workers import Workers
from oomdp_lab.plugins.loading import Plugin
from oomdp_lab.runs.configuring import GivenConfig, given_values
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
    config: GivenConfig = None,
    policy: str | None = None,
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

    `config` and `policy` are as for `train`, but a setting may have a list of values. Each
    combination is then a benchmark of its own, in a subfolder, and is listed under "sweep".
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
    values = given_values(config, policy)
    variants = sweeps.variants(values, protocol.agent, protocol.planner)
    protocols = [replace(protocol, config=variant.changes) for variant in variants]
    workers = Workers(jobs, ray, isolated=True)
    wanted = [(e.game, seed) for seed in range(first_seed, first_seed + seeds) for e in entries]
    run = partial(_run_protocols, entries, plugins, code, wanted, workers, progress)
    folder = Path(out or _default_folder(protocols, entries, code))
    if not variants[0].swept:
        return run({folder: protocols[0]})[0]
    with sweeps.claimed_for_sweep(folder):
        summaries = run({folder / v.name: each for v, each in zip(variants, protocols)})
        return sweeps.write_sweep(folder, variants, summaries)


def _run_protocols(
    entries: Sequence[Entry],
    plugins: dict[str, Plugin],
    code: str,
    wanted: Sequence[Key],
    workers: Workers,
    progress: Callable[[int, int], None],
    protocols: Mapping[Path, Protocol],
) -> list[dict[str, Any]]:
    """Run the `wanted` seeds of each protocol in its folder, and return a summary of each."""
    with ExitStack() as stack:
        held_terms, batches, summaries = [], [], []
        for folder, protocol in protocols.items():
            claim = claimed(folder, "benchmark", {"--agent": code}, _terms(protocol, entries))
            held_terms.append(stack.enter_context(claim))
            arms = {
                entry.game: partial(run_trial, entry, protocol, plugins, folder.absolute())
                for entry in entries
            }
            batches.append(SeedBatch(arms, wanted, folder))
        earlier = [[_earlier_results(path) for path in earlier_folders(f)] for f in protocols]
        finished = run_seeds(batches, Result, workers, progress)
        for number, (folder, protocol) in enumerate(protocols.items()):
            _, crashes = finished[number]
            profiles = _profiles_by_game(held_terms[number])
            results = finished_seeds(folder, profiles, Result)
            outcomes = {**_update_crashes(folder, crashes, results), **results}
            _write_outputs(folder, summarise(protocol, profiles, dict(sorted(outcomes.items()))))
            asked = summarise(protocol, profiles, {key: outcomes[key] for key in wanted})
            summaries.append(asked | {"earlier": earlier[number], "out": str(folder)})
    return summaries


def _terms(protocol: Protocol, entries: Sequence[Entry]) -> dict[str, Any]:
    """The options and profiles that the results depend on, as the folder's header names them."""
    options = msgspec.structs.asdict(protocol)
    options["set"] = tables.assignments(options.pop("config")) or None
    terms = {f"--{name.replace('_', '-')}": value for name, value in options.items()}
    return terms | {_GAME_PREFIX + entry.game: entry.identity for entry in entries}


def _profiles_by_game(terms: Mapping[str, Any]) -> dict[str, str]:
    """The identity of each game's profile, from the terms of a folder's header."""
    return {
        key.removeprefix(_GAME_PREFIX): identity
        for key, identity in terms.items()
        if key.startswith(_GAME_PREFIX)
    }


def _default_folder(protocols: Sequence[Protocol], entries: Sequence[Entry], code: str) -> Path:
    """A name that changes with the protocols, the user's profiles and the fingerprint `code`."""
    own_profiles = sorted(entry.identity for entry in entries if entry.given == "own profile")
    digest = sha256(msgspec.json.encode([protocols, own_profiles, code])).hexdigest()
    name = f"benchmark-{protocols[0].agent[:60]}-{protocols[0].frames}-{digest[:6]}"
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

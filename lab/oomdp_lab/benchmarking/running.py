"""Running a benchmark's seeds, and writing its folder."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from oomdp_lab.benchmarking import plots, tables
from oomdp_lab.benchmarking.checking import check_models, find_agent, find_entries, settle_agent
from oomdp_lab.benchmarking.spec import RANDOM, Entry, Protocol, Result
from oomdp_lab.benchmarking.summary import summarise
from oomdp_lab.benchmarking.trial import run_trial
from oomdp_lab.experiments.runner import MAX_SEEDS, claimed, finished_seeds, run_seeds
from oomdp_lab.experiments.spec import Key
from oomdp_lab.experiments.workers import Workers
from oomdp_lab.plugins.loading import Plugin
from oomdp_lab.runs.files import read_json, write_atomically
from oomdp_lab.runs.settings import MAX_SEED, check_range

_GAME_TERM = "game "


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
    sticky: float = 0.0,
    noops: int = 30,
    mode: int | None = None,
    difficulty: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Train and score whichever seeds the folder `out` lacks, as `oomdp benchmark` does.

    Returns that command's JSON for the games and seeds asked for; the folder's files cover all
    that it holds. `agent` and `planner` may be names, factories or the objects themselves, of which
    each run gets a copy. A seed that is "refused" is finished. One that "failed" is tried again
    next time. Both count as random play.
    """
    check_range("--seeds", seeds, 1, MAX_SEEDS)
    check_range("--first-seed", first_seed, 0, MAX_SEED - seeds + 1)
    name, plugins = find_agent(agent, planner)
    if name == RANDOM:
        frames, eval_every, discover = 0, 0, False
    protocol = Protocol(
        agent=name,
        planner=plugins["planner"].name if "planner" in plugins else None,
        frames=frames,
        eval_every=min(eval_every, frames),
        episodes=episodes,
        discover=discover,
        sticky=float(sticky),
        noops=noops,
        mode=mode,
        difficulty=difficulty,
    )
    entries = find_entries([games] if isinstance(games, str | Path) else games, suite, protocol)
    protocol = settle_agent(entries, protocol)
    check_models(entries, protocol, plugins)
    pool = Workers(jobs, ray, isolated=True)
    folder = Path(out or _default_folder(protocol, entries, plugins))
    terms = {f"--{k.replace('_', '-')}": v for k, v in msgspec.structs.asdict(protocol).items()}
    terms |= {_GAME_TERM + entry.game: entry.identity for entry in entries}
    arms = {e.game: partial(run_trial, e, protocol, plugins, folder.absolute()) for e in entries}
    wanted = [(game, seed) for seed in range(first_seed, first_seed + seeds) for game in arms]
    with claimed(folder, "benchmark", terms) as held:
        _, crashes = run_seeds(arms, Result, wanted, folder, pool, progress)
        given = {k.removeprefix(_GAME_TERM): v for k, v in held.items() if k.startswith(_GAME_TERM)}
        results = finished_seeds(folder, given, Result)
        outcomes = {**_keep_crashes(folder, crashes, results), **results}
        _write_outputs(folder, summarise(protocol, given, dict(sorted(outcomes.items()))))
    return summarise(protocol, given, {key: outcomes[key] for key in wanted}) | {"out": str(folder)}


def _default_folder(
    protocol: Protocol, entries: Sequence[Entry], plugins: Mapping[str, Plugin]
) -> Path:
    """Its name changes with the protocol, with a user's own profiles and with a plug-in's file."""
    own = sorted(entry.identity for entry in entries if entry.given == "own profile")
    digest = sha256(msgspec.json.encode([protocol, own]))
    for plugin in plugins.values():
        source = getattr(sys.modules.get(plugin.name.partition(":")[0]), "__file__", None)
        digest.update(Path(source).read_bytes() if source and Path(source).is_file() else b"")
    parts = ["benchmark", protocol.agent[:60], str(protocol.frames), digest.hexdigest()[:6]]
    return Path("runs", re.sub(r"[^\w-]+", "-", "-".join(parts)))


def _keep_crashes(
    folder: Path, crashes: Mapping[Key, str], results: Mapping[Key, Result]
) -> dict[Key, Result | str]:
    """The causes of these crashes and of earlier ones, for the seeds that still have no result."""
    path = folder / "crashes.json"
    earlier = read_json(path, list[tuple[Key, str]]) if path.exists() else []
    left = {key: cause for key, cause in [*earlier, *crashes.items()] if key not in results}
    if left:
        write_atomically(path, msgspec.json.encode(list(left.items())))
    else:
        path.unlink(missing_ok=True)
    return dict(left)


def _write_outputs(folder: Path, summary: dict[str, Any]) -> None:
    write_atomically(folder / "results.json", msgspec.json.format(msgspec.json.encode(summary)))
    write_atomically(folder / "results.csv", tables.as_csv(summary).encode())
    write_atomically(folder / "table.md", tables.as_markdown(summary).encode())
    write_atomically(folder / "curves.png", plots.curves(summary))
    write_atomically(folder / "hns.png", plots.hns_by_game(summary))

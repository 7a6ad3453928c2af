"""Reading what a comparison needs from a folder. No model is loaded, so no plug-in is needed."""

from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec

from oomdp import InputError
from oomdp.config import Config
from oomdp.config.keys import SettingValue, flattened
from oomdp.worlds import WORLDS
from oomdp_lab.benchmarking.spec import Evaluation, Protocol
from oomdp_lab.recipes import Game, SmallWorld
from oomdp_lab.runs.checkpoints import checkpoint_file
from oomdp_lab.runs.configuring import CONFIGURABLE_AGENT
from oomdp_lab.runs.episodes import endings, final_return
from oomdp_lab.runs.files import read_json
from oomdp_lab.runs.loading import current_agent_name, read_episodes, read_settings, shipped_runs
from oomdp_lab.runs.run import EPISODES_FILE, PROFILE_FILE, holds_run
from oomdp_roms import Profile, load_profile

_BENCHMARK_FILE, _SWEEP_FILE = "results.json", "sweep.json"


class Curve(NamedTuple):
    """One game's `final` score, if it has one, and the (frames, score) `points` on the way."""

    final: float | None
    points: list[tuple[int, float]]


class Record(NamedTuple):
    """One run or one benchmark, as `kind` says. `games` has a curve for each game."""

    name: str
    kind: str
    frames: int
    settings: dict[str, Any]
    games: dict[str, Curve]


class _Seed(msgspec.Struct):
    seed: int
    evaluations: list[Evaluation]


class _Game(msgspec.Struct):
    mean: float | None
    seeds: list[_Seed]


class _Benchmark(msgspec.Struct):
    """The part of a benchmark's JSON that is compared. A sweep's row has `settings`."""

    games: dict[str, _Game]
    protocol: Protocol
    settings: dict[str, SettingValue] = {}


class _Sweep(msgspec.Struct):
    sweep: list[_Benchmark]


def read_records(name: str | Path) -> list[Record]:
    """The record of a run, a shipped model or a benchmark; or one for each row of a sweep."""
    folder = Path(name)
    if holds_run(folder):
        return [_run_record(str(name), folder)]
    if (folder / _SWEEP_FILE).is_file() and (rows := read_json(folder / _SWEEP_FILE, _Sweep).sweep):
        labels = (",".join(f"{k}={v}" for k, v in row.settings.items()) for row in rows)
        return [_benchmark_record(f"{name} {label}", row) for label, row in zip(labels, rows)]
    if _is_benchmark(folder / _BENCHMARK_FILE):
        return [_benchmark_record(str(name), read_json(folder / _BENCHMARK_FILE, _Benchmark))]
    if shipped := shipped_runs().get(str(name).lower()):
        return [_run_record(str(name), shipped)]
    cause = "holds no run and no finished benchmark" if folder.is_dir() else "is not a folder"
    raise InputError(f"{folder} {cause}; give one that `oomdp train` or `oomdp benchmark` wrote")


def _is_benchmark(path: Path) -> bool:
    """An experiment's folder has a file of the same name."""
    return path.is_file() and "protocol" in read_json(path, dict[str, Any])


def _run_record(name: str, folder: Path) -> Record:
    settings, config = read_settings(folder)
    game: Game = SmallWorld(settings.game)
    if settings.game not in WORLDS:
        game = load_profile(checkpoint_file(folder, PROFILE_FILE))
    episodes = read_episodes(checkpoint_file(folder, EPISODES_FILE))
    start = game.discovery_frames if isinstance(game, Profile) else 0
    _, *ends = frames = list(accumulate((each.frames for each in episodes), initial=start))
    points = [
        (end, episode.score)
        for end, episode, ending in zip(ends, episodes, endings(episodes, game))
        if ending == "whole"
    ]
    options = msgspec.structs.asdict(settings) | {"terms": list(settings.terms)}
    if settings.agent == CONFIGURABLE_AGENT:
        options |= flattened(config)
    curve = Curve(final_return(episodes, game), points)
    return Record(name, "run", frames[-1], options, {settings.game: curve})


def _benchmark_record(name: str, benchmark: _Benchmark) -> Record:
    options = msgspec.structs.asdict(benchmark.protocol)
    options["agent"], changes = current_agent_name(options["agent"]), options.pop("config")
    if options["agent"] == CONFIGURABLE_AGENT:
        options |= flattened(Config()) | changes
    seeds = sorted({each.seed for game in benchmark.games.values() for each in game.seeds})
    options |= {"game": ", ".join(sorted(benchmark.games)), "seed": seeds}
    games = {game: Curve(own.mean, _mean_curve(own.seeds)) for game, own in benchmark.games.items()}
    return Record(name, "benchmark", benchmark.protocol.frames, options, games)


def _mean_curve(seeds: list[_Seed]) -> list[tuple[int, float]]:
    """The mean over the seeds, at each evaluation that they all have."""
    scores: dict[int, list[float]] = {}
    for seed in seeds:
        for evaluation in seed.evaluations:
            scores.setdefault(evaluation.point, []).append(fmean(evaluation.returns))
    return [(point, fmean(own)) for point, own in sorted(scores.items()) if len(own) == len(seeds)]

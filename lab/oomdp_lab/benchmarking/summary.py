"""From seeds' results to a benchmark's JSON, from which its tables and plots are made."""

from collections.abc import Iterable, Mapping
from statistics import fmean, median
from typing import Any

import msgspec
import numpy as np

from oomdp_lab.benchmarking import aggregates
from oomdp_lab.benchmarking.anchors import AGENTS, ATARI_100K, BASELINES
from oomdp_lab.benchmarking.spec import Protocol, Result
from oomdp_lab.experiments.spec import Key


def summarise(
    protocol: Protocol, given: Mapping[str, str], outcomes: Mapping[Key, Result | str]
) -> dict[str, Any]:
    """An outcome is a seed's result, or the cause of its crash. `given` is by game."""
    seeds: dict[str, list[dict[str, Any]]] = {}
    for (game, seed), outcome in outcomes.items():
        seeds.setdefault(game, []).append(_seed(game, seed, outcome))
    games = {game: _game(game, given[game], runs) for game, runs in seeds.items()}
    scores = {
        game: [BASELINES[game].normalised(score) for score in games[game]["runs"]]
        for game in sorted(games.keys() & BASELINES.keys())
    }
    listed = {
        status: [
            {"game": game, "seed": run["seed"], "error": run["error"]}
            for game, runs in seeds.items()
            for run in runs
            if run["status"] == status
        ]
        for status in ("refused", "failed")
    }
    costs = [g["training_cost"] for g in games.values() if g["training_cost"] is not None]
    return {
        "games": games,
        **_aggregates(list(scores.values())),
        **_interval(list(scores.values())),
        **listed,
        "no_anchors": [game for game in games if game not in scores],
        "median_training_cost": median(costs) if costs else None,
        "published": _published({game: scores[game] for game in scores if game in ATARI_100K}),
        "protocol": msgspec.structs.asdict(protocol),
    }


def final_score(game: str, outcome: Result | str) -> float | None:
    """The mean return of a seed's last evaluation.

    A seed that was refused or crashed gets the published random score, or None if there is none.
    """
    if isinstance(outcome, Result) and outcome.refused is None:
        return fmean(outcome.evaluations[-1].returns)
    return BASELINES[game].random if game in BASELINES else None


def _seed(game: str, seed: int, outcome: Result | str) -> dict[str, Any]:
    result = Result() if isinstance(outcome, str) else outcome
    error, cost = outcome if isinstance(outcome, str) else outcome.refused, result.cost
    status = "done" if error is None else "failed" if isinstance(outcome, str) else "refused"
    return {
        "seed": seed,
        "status": status,
        "error": error,
        "warnings": result.warnings,
        "score": final_score(game, outcome),
        "evaluations": msgspec.to_builtins(result.evaluations),
        "cpu_minutes": None if status == "failed" else cost.training_seconds / 60,
        "evaluation_cpu_minutes": None if status == "failed" else cost.evaluation_seconds / 60,
        "training_cost": cost.bare_frames / cost.frames if cost.frames and not error else None,
    }


def _game(game: str, given: str, seeds: list[dict[str, Any]]) -> dict[str, Any]:
    runs, baseline = [seed["score"] for seed in seeds], BASELINES.get(game)
    hns = baseline and fmean(map(baseline.normalised, runs))
    measures = ("cpu_minutes", "evaluation_cpu_minutes", "training_cost")
    means = {name: _mean(seed[name] for seed in seeds) for name in measures}
    return {"runs": runs, "mean": _mean(runs), "hns": hns, "given": given, **means, "seeds": seeds}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _aggregates(scores: aggregates.Scores) -> dict[str, Any]:
    return {
        "mean_hns": aggregates.mean(scores) if scores else None,
        "median_hns": aggregates.median(scores) if scores else None,
        "iqm": aggregates.iqm(scores) if scores else None,
        "above_human": sum(fmean(runs) > 1 for runs in scores),
    }


def _interval(scores: aggregates.Scores) -> dict[str, Any]:
    interval = aggregates.iqm_interval(scores, np.random.default_rng(0))
    if interval is None:
        return {"iqm_ci95": None, "iqm_ci95_degenerate": True}
    return {"iqm_ci95": list(interval), "iqm_ci95_degenerate": False}


def _published(ours: Mapping[str, list[float]]) -> dict[str, Any]:
    """Aggregates over the games that all have. Every IQM is of game means: only those are known."""
    agents = {
        agent.name: _aggregates([[BASELINES[g].normalised(agent.scores[g])] for g in ours])
        for agent in AGENTS
    }
    own = _aggregates([[fmean(runs)] for runs in ours.values()])
    return {"games": list(ours), "ours": own, "agents": agents}

"""A benchmark's summary: the JSON from which its tables and plots are made."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import Any

import msgspec
import numpy as np

from oomdp_lab.benchmarking import aggregates
from oomdp_lab.benchmarking.anchors import AGENTS, BASELINES, BEYOND_100K, PublishedAgent
from oomdp_lab.benchmarking.spec import Protocol, Result
from oomdp_lab.experiments.spec import Key


def summarise(
    protocol: Protocol, given: Mapping[str, str], outcomes: Mapping[Key, Result | str]
) -> dict[str, Any]:
    """Aggregate the seeds' outcomes. Each is a result, or the cause of a crash.

    `given` says, for each game, where its profile comes from.
    """
    seeds: dict[str, list[dict[str, Any]]] = {}
    for (game, seed), outcome in outcomes.items():
        seeds.setdefault(game, []).append(_seed_summary(game, seed, outcome))
    games = {game: _game_summary(game, given[game], runs) for game, runs in seeds.items()}
    normalised = {
        game: [BASELINES[game].normalised(score) for score in games[game]["runs"]]
        for game in sorted(games.keys() & BASELINES.keys())
    }
    costs = [game["training_cost"] for game in games.values() if game["training_cost"] is not None]
    return {
        "games": games,
        **_aggregates(list(normalised.values())),
        **_interval(list(normalised.values())),
        "refused": _seeds_with_status("refused", seeds),
        "failed": _seeds_with_status("failed", seeds),
        "no_anchors": [game for game in games if game not in normalised],
        "median_training_cost": median(costs) if costs else None,
        "published": _comparison(normalised, AGENTS),
        "published_beyond_100k": _comparison(normalised, [BEYOND_100K]),
        "protocol": msgspec.structs.asdict(protocol),
    }


def final_score(game: str, outcome: Result | str) -> float | None:
    """The mean return of a seed's last evaluation.

    A seed that was refused or crashed gets the published random score, or None if there is none.
    """
    if isinstance(outcome, Result) and outcome.refused is None:
        return fmean(outcome.evaluations[-1].returns)
    return BASELINES[game].random if game in BASELINES else None


def _seed_summary(game: str, seed: int, outcome: Result | str) -> dict[str, Any]:
    error: str | None
    if isinstance(outcome, str):
        result, status, error = Result(), "failed", outcome
    elif outcome.refused is not None:
        result, status, error = outcome, "refused", outcome.refused
    else:
        result, status, error = outcome, "done", None
    cost = result.cost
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


def _game_summary(game: str, given: str, seeds: list[dict[str, Any]]) -> dict[str, Any]:
    scores = [seed["score"] for seed in seeds]
    costs = ("cpu_minutes", "evaluation_cpu_minutes", "training_cost")
    return {
        "runs": scores,
        "mean": _mean_of_known(scores),
        "hns": fmean(map(BASELINES[game].normalised, scores)) if game in BASELINES else None,
        "given": given,
        **{cost: _mean_of_known(seed[cost] for seed in seeds) for cost in costs},
        "seeds": seeds,
    }


def _seeds_with_status(
    status: str, seeds: Mapping[str, list[dict[str, Any]]]
) -> list[dict[str, Any]]:
    return [
        {"game": game, "seed": run["seed"], "error": run["error"]}
        for game, runs in seeds.items()
        for run in runs
        if run["status"] == status
    ]


def _mean_of_known(values: Iterable[float | None]) -> float | None:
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


def _comparison(
    normalised: Mapping[str, list[float]], published: Sequence[PublishedAgent]
) -> dict[str, Any]:
    """Our aggregates and each published agent's, over the games that all have played.

    Every IQM here is of the games' means, because the published agents' single runs are not known.
    """
    ours = {game: runs for game, runs in normalised.items() if game in published[0].scores}
    agents = {
        agent.name: _aggregates([[BASELINES[g].normalised(agent.scores[g])] for g in ours])
        for agent in published
    }
    own = _aggregates([[fmean(runs)] for runs in ours.values()])
    return {"games": list(ours), "ours": own, "agents": agents}

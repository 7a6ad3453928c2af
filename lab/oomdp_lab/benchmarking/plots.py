"""A benchmark's plots, as PNGs."""

import io
from math import ceil, sqrt
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from oomdp_lab.benchmarking.anchors import BASELINES, best_at_100k

# Far above every score, the human's line would flatten the curve.
_HUMAN_LINE_MIN_HNS = 0.2


def curves(summary: dict[str, Any]) -> bytes:
    """Learning curves: one panel for each game, of evaluation score against training frames."""
    games = summary["games"]
    budget = summary["protocol"]["frames"]
    columns = ceil(sqrt(len(games)))
    rows = ceil(len(games) / columns)
    figure = Figure((max(6, 2.8 * columns), 1.2 + 2.1 * rows), layout="constrained")
    for place, (name, game) in enumerate(games.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        _curve(axes, game["seeds"], budget)
        if name in BASELINES:
            axes.axhline(BASELINES[name].random, color="grey", linestyle=":", label="random")
            if max(map(BASELINES[name].normalised, game["runs"])) > _HUMAN_LINE_MIN_HNS:
                axes.axhline(BASELINES[name].human, color="C2", linestyle="--", label="human")
        axes.set_title(_label(name, game), fontsize="medium")
        if budget:
            axes.set_xlim(0, 1.04 * budget)
        else:  # Random play has one point, at 0 frames.
            axes.set_xlim(-0.5, 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.supxlabel("training frames, with discovery's")
    figure.supylabel("frozen score")
    return _png(figure)


def hns_by_game(summary: dict[str, Any]) -> bytes:
    """One bar for each game that has a human-normalised score (HNS), the best at the top."""
    games = {name: game for name, game in summary["games"].items() if name in BASELINES}
    names = sorted(games, key=lambda name: games[name]["hns"])
    figure = Figure((7.5, 1.6 + 0.27 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("symlog", linthresh=1, linscale=2)
    axes.barh(range(len(names)), [games[n]["hns"] for n in names], 0.7, label="mean over seeds")
    shown = [0.0, 1.0]
    for row, name in enumerate(names):
        runs = [BASELINES[name].normalised(score) for score in games[name]["runs"]]
        axes.plot(runs, [row] * len(runs), "|", color="black", label="a seed")
        shown += runs
        if best := best_at_100k(name):
            shown.append(BASELINES[name].normalised(best.scores[name]))
            axes.plot(shown[-1], row, "x", color="C3", label="best published at 100k")
    axes.axvline(0, color="grey", linestyle=":", label="random")
    axes.axvline(1, color="C2", linestyle="--", label="human")
    ticks = [-10, -5, -2, -1, -0.5, 0, 0.5, 1, 2, 5, 10, 20, 50, 100]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks(range(len(names)), [_label(name, games[name]) for name in names])
    axes.set_xlim(1.2 * min(shown) - 0.05, 1.2 * max(shown))
    axes.set_ylim(-0.7, max(len(names), 1) - 0.3)
    axes.set_xlabel("human-normalised score (logarithmic beyond 1)")
    return _png(figure)


def _curve(axes: Axes, seeds: list[dict[str, Any]], budget: int) -> None:
    """Draw each seed's curve, and their mean at the points that every seed has."""
    by_point: dict[int, list[float]] = {}
    for seed in seeds:
        scores = {e["point"]: fmean(e["returns"]) for e in seed["evaluations"]}
        if seed["score"] is not None:
            scores[budget] = seed["score"]
        axes.plot(list(scores), list(scores.values()), ".-", color="silver", label="a seed")
        for point, score in scores.items():
            by_point.setdefault(point, []).append(score)
    points = sorted(point for point, scores in by_point.items() if len(scores) == len(seeds))
    axes.plot(points, [fmean(by_point[p]) for p in points], "o-", color="C0", label="mean")


def _label(name: str, game: dict[str, Any]) -> str:
    unscored = sorted({seed["status"] for seed in game["seeds"]} - {"done"})
    return f"{name} ({', '.join(unscored)})" if unscored else name


def _png(figure: Figure) -> bytes:
    """Add one legend for all the panels, and render the figure."""
    entries = (zip(*axes.get_legend_handles_labels()) for axes in figure.axes)
    legend = {label: handle for pairs in entries for handle, label in pairs}
    figure.legend(
        legend.values(), legend, loc="outside upper center", ncols=5, frameon=False, fontsize=9
    )
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()

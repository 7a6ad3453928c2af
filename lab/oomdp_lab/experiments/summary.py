"""An experiment's results as JSON and as a table."""

import json
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from oomdp_lab.experiments.spec import Experiment, Key, Trial
from oomdp_lab.experiments.spreadsheet import to_csv
from oomdp_lab.runs.files import write_atomically


def summarise(experiment: Experiment, trials: dict[Key, Trial]) -> dict[str, Any]:
    """The experiment's JSON, with a result for each arm that has a finished seed."""
    results = {}
    for name, arm in experiment.arms.items():
        seeds = sorted(seed for arm_name, seed in trials if arm_name == name)
        if seeds:
            results[name] = _arm_summary({seed: trials[name, seed] for seed in seeds}, arm.paper)
    return {
        "experiment": experiment.name,
        "measure": experiment.measure,
        "note": experiment.note,
        "axis": experiment.axis._asdict(),
        "results": results,
    }


def _arm_summary(trials: dict[int, Trial], paper: float | None) -> dict[str, Any]:
    """Statistics over one arm's seeds. An extra or a curve is averaged over those that have it."""
    values = [trial.value for trial in trials.values()]
    extras: dict[str, list[float]] = {}
    curves: dict[str, list[list[float]]] = {}
    for trial in trials.values():
        for name, extra in trial.extras.items():
            extras.setdefault(name, []).append(extra)
        for name, curve in trial.curves.items():
            curves.setdefault(name, []).append(curve)
    return {
        "mean": fmean(values),
        "sd": stdev(values) if len(values) > 1 else 0.0,
        "ci95": _interval(values),
        "paper": paper,
        "extras": {name: fmean(by_seed) for name, by_seed in extras.items()},
        # A mean curve ends where the shortest seed's does.
        "curves": {name: list(map(fmean, zip(*by_seed))) for name, by_seed in curves.items()},
        "seeds": list(trials),
        "runs": values,
    }


def rows(summary: dict[str, Any]) -> list[list[Any]]:
    """The table, header first, without columns that no row fills."""
    results = summary["results"]
    extras = list(dict.fromkeys(key for result in results.values() for key in result["extras"]))
    table = [["agent", "seeds", "mean", "sd", "95% from", "to", "paper", *extras]]
    for name, result in results.items():
        low, high = result["ci95"] or (None, None)
        statistics = [len(result["runs"]), result["mean"], result["sd"], low, high]
        table.append([name, *statistics, result["paper"], *map(result["extras"].get, extras)])
    filled = [i for i in range(len(table[0])) if any(row[i] is not None for row in table[1:])]
    return [[row[i] for i in filled] for row in table]


def as_text(summary: dict[str, Any]) -> str:
    """What the command prints: a title, the table in aligned columns, and any footnotes."""
    cells = [[_cell_text(value) for value in row] for row in rows(summary)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    pads = [str.ljust, *[str.rjust] * len(widths)]
    lines = [
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths)) for row in cells
    ]
    title = f"{summary['experiment']}: {summary['measure']}"
    footnotes = [summary["note"], _latest_earlier_means(summary["earlier"])]
    return "\n".join([title, *lines, *filter(None, footnotes)]).strip()


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, int):
        return f"{value:,}"
    return str(value)


def _latest_earlier_means(earlier: list[dict[str, Any]]) -> str:
    """A line on the results that were last set aside, or "" if there are none."""
    if not earlier:
        return ""
    means = [f"{arm} {fmean(runs):,.6g}" for arm, runs in earlier[-1]["runs"].items()]
    return f"The means of earlier code, in {earlier[-1]['out']}: {', '.join(means)}"


def write_outputs(folder: Path, summary: dict[str, Any]) -> None:
    """Write `results.json`, `results.csv` and, if any seed has finished, `plot.png`."""
    from oomdp_lab.experiments.plot import plot  # matplotlib takes a second to import.

    write_atomically(folder / "results.json", json.dumps(summary, indent=1).encode())
    write_atomically(folder / "results.csv", to_csv(rows(summary)))
    if summary["results"]:
        write_atomically(folder / "plot.png", plot(summary))


def _interval(runs: list[float]) -> list[float] | None:
    """Student's 95% interval for the mean, or None if the runs show no variance to estimate."""
    from scipy.special import stdtrit  # SciPy is slow to import.

    if len(set(runs)) < 2:
        return None
    half_width = float(stdtrit(len(runs) - 1, 0.975)) * stdev(runs) / len(runs) ** 0.5
    return [fmean(runs) - half_width, fmean(runs) + half_width]

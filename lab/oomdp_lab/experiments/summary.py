"""An experiment's results as a table and a plot."""

import io
import json
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from oomdp_lab.experiments.spec import Axis, Experiment, Key, Trial
from oomdp_lab.experiments.spreadsheet import to_csv
from oomdp_lab.runs.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def summarise(experiment: Experiment, trials: dict[Key, Trial]) -> dict[str, Any]:
    results = {}
    for name in experiment.arms:
        by_seed = {seed: trials[arm, seed] for arm, seed in sorted(trials) if arm == name}
        if runs := [trial.value for trial in by_seed.values()]:
            done = by_seed.values()
            results[name] = {
                "mean": fmean(runs),
                "sd": stdev(runs) if len(runs) > 1 else 0.0,
                "ci95": _interval(runs),
                "paper": experiment.arms[name].paper,
                "extras": {
                    k: fmean(t.extras[k] for t in done if k in t.extras)
                    for k in dict.fromkeys(k for t in done for k in t.extras)
                },
                "curves": {
                    k: list(map(fmean, zip(*(t.curves[k] for t in done if k in t.curves))))
                    for k in dict.fromkeys(k for t in done for k in t.curves)
                },
                "seeds": list(by_seed),
                "runs": runs,
            }
    return {
        "experiment": experiment.name,
        "measure": experiment.measure,
        "note": experiment.note,
        "axis": experiment.axis._asdict(),
        "results": results,
    }


def rows(summary: dict[str, Any]) -> list[list[Any]]:
    """The table, header first, without columns that no row fills."""
    results = summary["results"]
    extras = list(dict.fromkeys(key for result in results.values() for key in result["extras"]))
    table = [["agent", "seeds", "mean", "sd", "95% from", "to", "paper", *extras]]
    for name, r in results.items():
        interval = r["ci95"] or (None, None)
        table.append(
            [
                name,
                len(r["runs"]),
                r["mean"],
                r["sd"],
                *interval,
                r["paper"],
                *map(r["extras"].get, extras),
            ]
        )
    filled = [i for i in range(len(table[0])) if any(row[i] is not None for row in table[1:])]
    return [[row[i] for i in filled] for row in table]


def as_text(summary: dict[str, Any]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

    cells = [[cell(value) for value in row] for row in rows(summary)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = [
        "  ".join(c.rjust(w) if i else c.ljust(w) for i, (c, w) in enumerate(zip(row, widths)))
        for row in cells
    ]
    title = f"{summary['experiment']}: {summary['measure']}"
    footnotes = [summary["note"], _latest_earlier_means(summary["earlier"])]
    return "\n".join([title, *lines, *filter(None, footnotes)])


def _latest_earlier_means(earlier: list[dict[str, Any]]) -> str:
    """A line on the results that were last set aside, or "" if there are none."""
    if not earlier:
        return ""
    means = [f"{arm} {fmean(runs):,.6g}" for arm, runs in earlier[-1]["runs"].items()]
    return f"The means of earlier code, in {earlier[-1]['out']}: {', '.join(means)}"


def write_outputs(folder: Path, summary: dict[str, Any]) -> None:
    write_atomically(folder / "results.json", json.dumps(summary, indent=1).encode())
    write_atomically(folder / "results.csv", to_csv(rows(summary)))
    if summary["results"]:
        write_atomically(folder / "plot.png", _plot(summary))


def _interval(runs: list[float]) -> list[float] | None:
    """Student's 95% interval for the mean, or None if the runs show no variance to estimate."""
    from scipy.special import stdtrit

    if len(set(runs)) < 2:
        return None
    half = float(stdtrit(len(runs) - 1, 0.975)) * stdev(runs) / len(runs) ** 0.5
    return [fmean(runs) - half, fmean(runs) + half]


def _plot(summary: dict[str, Any]) -> bytes:
    from textwrap import fill

    from matplotlib import rc_context
    from matplotlib.figure import Figure

    results = summary["results"]
    curves = list(dict.fromkeys(key for result in results.values() for key in result["curves"]))
    with rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        heights = [1 + 0.35 * len(results), *[2.4] * len(curves)]
        figure = Figure((8, sum(heights) + 1), layout="constrained")
        axes, *more = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for row, result in enumerate(results.values()):
            axes.plot(
                result["runs"], [row] * len(result["runs"]), "|", color="silver", label="a seed"
            )
            axes.plot(
                result["ci95"] or [], [row] * 2 * bool(result["ci95"]), color="C0", linewidth=3
            )
            axes.plot(result["mean"], row, "o", color="C0", label="mean, with 95% interval")
            if result["paper"] is not None:
                axes.plot(result["paper"], row, "x", color="C3", label="the paper")
        means = [result["mean"] for result in results.values()]
        if min(means) > 0 and max(means) > 20 * min(means):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_yticks(range(len(results)), list(results))
        axes.set(
            xlabel=fill(summary["measure"], 60),
            ylim=(len(results) - 0.5, -0.5),
            title=summary["experiment"],
        )
        legend = dict(zip(*axes.get_legend_handles_labels()[::-1]))
        figure.legend(legend.values(), legend, loc="outside upper right", ncols=3, frameon=False)
        for panel, curve in zip(more, curves):
            _plot_curve(panel, curve, results, Axis(**summary["axis"]))
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def _plot_curve(panel: "Axes", curve: str, results: dict[str, Any], axis: Axis) -> None:
    end = 0
    for name, result in results.items():
        values = result["curves"].get(curve, [])
        end = max(end, axis.stride * len(values))
        panel.plot([axis.stride * (i + 1) for i in range(len(values))], values, ".-", label=name)
    for mark in range(axis.period, end, axis.period) if axis.period else ():
        panel.axvline(mark + axis.stride / 2, color="gainsboro", zorder=0)
    panel.set(xlabel=axis.label, ylabel=f"{curve}\n(mean over seeds)")
    panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=len(results), frameon=False)

"""An experiment's results as a picture."""

import io
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oomdp_lab.experiments.spec import Axis

# The axis is logarithmic if the highest mean is this many times the lowest.
_LOG_SCALE_RATIO = 20


def plot(summary: dict[str, Any]) -> bytes:
    """A PNG with a panel of the arms' values, and under it a panel for each curve."""
    results = summary["results"]
    curves = list(dict.fromkeys(key for result in results.values() for key in result["curves"]))
    # Names are the user's text, in which a dollar sign does not start a formula.
    with rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        heights = [1 + 0.35 * len(results), *[2.4] * len(curves)]
        figure = Figure((8, sum(heights) + 1), layout="constrained")
        top, *panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        _draw_values(top, results)
        top.set(xlabel=fill(summary["measure"], 60), title=summary["experiment"])
        handles, labels = top.get_legend_handles_labels()
        legend = dict(zip(labels, handles))
        figure.legend(legend.values(), legend, loc="outside upper right", ncols=3, frameon=False)
        for panel, curve in zip(panels, curves):
            _draw_curve(panel, curve, results, Axis(**summary["axis"]))
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def _draw_values(panel: Axes, results: dict[str, Any]) -> None:
    """One row for each arm: its seeds, their mean and its interval, and the published value."""
    for row, result in enumerate(results.values()):
        panel.plot(result["runs"], [row] * len(result["runs"]), "|", color="silver", label="a seed")
        if result["ci95"]:
            panel.plot(result["ci95"], [row, row], color="C0", linewidth=3)
        panel.plot(result["mean"], row, "o", color="C0", label="mean, with 95% interval")
        if result["paper"] is not None:
            panel.plot(result["paper"], row, "x", color="C3", label="the paper")
    means = [result["mean"] for result in results.values()]
    if min(means) > 0 and max(means) > _LOG_SCALE_RATIO * min(means):
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.set_yticks(range(len(results)), list(results))
    panel.set_ylim(len(results) - 0.5, -0.5)


def _draw_curve(panel: Axes, curve: str, results: dict[str, Any], axis: Axis) -> None:
    """Each arm's mean of one named curve."""
    end = 0
    for name, result in results.items():
        values = result["curves"].get(curve, [])
        end = max(end, axis.stride * len(values))
        panel.plot([axis.stride * (i + 1) for i in range(len(values))], values, ".-", label=name)
    if axis.period:
        for mark in range(axis.period, end, axis.period):
            panel.axvline(mark + axis.stride / 2, color="gainsboro", zorder=0)
    panel.set(xlabel=axis.label, ylabel=f"{curve}\n(mean over seeds)")
    panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=len(results), frameon=False)

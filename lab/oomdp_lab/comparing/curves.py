"""Drawing several records' curves together, with a panel for each game."""

import io
from collections.abc import Sequence
from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from oomdp.worlds import WORLDS
from oomdp_lab.comparing.records import Record

# A longer curve is drawn as so many means of consecutive episodes.
_MOST_POINTS = 60
_COLOURS = 10
_NAME_LETTERS = 36
_LINES = "-", "--", ":", "-."


def curves(records: Sequence[Record]) -> bytes:
    """Return a PNG. The legend numbers the records, since the font may lack a name's letters."""
    games = list(dict.fromkeys(game for record in records for game in record.games))
    columns = ceil(sqrt(len(games)))
    rows = ceil(len(games) / columns)
    height = max(3.4, 2.3 * rows) + 0.25 * ceil(len(records) / 2)
    figure = Figure((max(7, 3 * columns), height), layout="constrained")
    styles = [_style(number, record) for number, record in enumerate(records)]
    for place, game in enumerate(games, 1):
        axes = figure.add_subplot(rows, columns, place)
        for record, style in zip(records, styles):
            if game in record.games and record.games[game].points:
                axes.plot(*_thinned(record.games[game].points), **style)
        axes.set_title(game, fontsize="medium", parse_math=False)
        axes.set_xlabel("steps" if game in WORLDS else "frames")
        axes.set_xlim(0, 1.03 * max(1, *(r.frames for r in records if game in r.games)))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(color="0.92")
    figure.supylabel("return", fontsize="medium")
    handles = [Line2D([], [], **style) for style in styles]
    figure.legend(handles=handles, loc="outside upper center", ncols=2, frameon=False, fontsize=9)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130)
    return buffer.getvalue()


def _style(number: int, record: Record) -> dict[str, Any]:
    name = record.name.encode("ascii", "replace").decode().replace("$", r"\$")
    if len(name) > _NAME_LETTERS:
        name = f"...{name[-_NAME_LETTERS:]}"
    measure = "training" if record.kind == "run" else "evaluation"
    return {
        "color": colormaps["tab10"](number % _COLOURS),
        "linestyle": _LINES[number // _COLOURS % len(_LINES)],
        "marker": "o" if record.kind == "run" else "s",
        "markersize": 4,
        "label": f"{number + 1}: {name} ({measure})",
    }


def _thinned(points: Sequence[tuple[int, float]]) -> tuple[list[float], list[float]]:
    groups = np.array_split(np.array(points, float), min(len(points), _MOST_POINTS))
    return [group[-1, 0] for group in groups], [group[:, 1].mean() for group in groups]

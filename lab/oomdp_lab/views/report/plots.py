"""The report's plots, as PNGs. Each is as wide as a phone, so its text is never shrunk.

Names from a profile are left to the page's captions, since the font may lack their letters.
"""

import io
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oomdp_lab.runs.episodes import Ending, Episode, Point, Turn
from oomdp_lab.views.wording import number

_SIZE_INCHES, _DPI = (4.0, 3.0), 220
_BLUE, _ORANGE = "#1f66b3", "#c75b00"
_TURN_COLOURS = {"search": "#cfe8d0", "values": "#fbe3b8"}
_STYLES = {
    "whole": (_BLUE, "o", "whole episode"),
    "cut": (_ORANGE, "X", "cut short"),
    "unknown": ("dimgrey", "X", "perhaps cut short"),
}


class Span(NamedTuple):
    """An episode with its `number`, counted from 1, and the run's frame at its `start`."""

    number: int
    start: int
    episode: Episode
    ending: Ending


def learning_curve(spans: Sequence[Span]) -> Figure:
    """Plot the return of each whole episode, at the frame where it ended."""
    figure, axes = _by_frame(spans, "return of the episode")
    whole = [s for s in spans if s.ending == "whole"]
    ends, returns = [s.start + s.episode.frames for s in whole], [s.episode.score for s in whole]
    axes.plot(ends, returns, "o-", color=_BLUE, markersize=4, linewidth=1.2)
    return _finished(figure, axes)


def timelines(spans: Sequence[Span], field: Literal["score", "screen"]) -> Figure:
    """Plot the return or the screen within each episode, with a mark at its end."""
    figure, axes = _by_frame(spans, "return so far" if field == "score" else "screen")
    for ending, (colour, marker, label) in _STYLES.items():
        matching = [s for s in spans if s.ending == ending]
        for _, start, episode, _ in matching:
            end = Point(episode.frames, episode.score, episode.screen)
            points = [Point(0, 0, 0), *(episode.timeline or [end])]
            xs, ys = [start + p.frame for p in points], [getattr(p, field) for p in points]
            style, steps = ("-", "steps-post") if episode.timeline else (":", "default")
            axes.plot(xs, ys, style, drawstyle=steps, color=colour, linewidth=1.2)
        if matching:
            ends = [s.start + s.episode.frames for s in matching]
            values = [getattr(s.episode, field) for s in matching]
            axes.plot(ends, values, marker, color=colour, markersize=5, label=label)
    return _finished(figure, axes)


def turns(spans: Sequence[Span]) -> Iterator[tuple[Turn, int, int]]:
    """Each controller's turn, with the run's frame at its start, and its length in frames."""
    for span in spans:
        ends = [*(turn.frame for turn in span.episode.turns[1:]), span.episode.frames]
        for turn, end in zip(span.episode.turns, ends):
            yield turn, span.start + turn.frame, end - turn.frame


def as_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DPI)
    return buffer.getvalue()


def _new() -> tuple[Figure, Axes]:
    figure = Figure(_SIZE_INCHES, layout="constrained")
    return figure, figure.subplots()


def _by_frame(spans: Sequence[Span], ylabel: str) -> tuple[Figure, Axes]:
    figure, axes = _new()
    frames = spans[-1].start + spans[-1].episode.frames
    axes.set(xlabel="frames of the run", ylabel=ylabel, xlim=(0, 1.03 * frames))
    if spans[0].start:
        axes.axvspan(0, spans[0].start, color="0.88", label="discovery")
    _shade_turns(axes, spans)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _shade_turns(axes: Axes, spans: Sequence[Span]) -> None:
    """Colour the background by the controller that was playing, if there was more than one."""
    stretches: dict[str, list[tuple[int, int]]] = {}
    for turn, start, frames in turns(spans):
        stretches.setdefault(turn.controller, []).append((start, frames))
    if len(stretches) < 2:
        return
    for name, own in stretches.items():
        style = {"color": _TURN_COLOURS[name], "linewidth": 0, "zorder": 0}
        shading = PolyCollection(
            [[(x, 0), (x + w, 0), (x + w, 1), (x, 1)] for x, w in own],
            transform=axes.get_xaxis_transform(),
            label=f"played by the {name}",
            antialiased=False,
        )
        shading.set(**style)
        axes.add_collection(shading, autolim=False)


def _finished(figure: Figure, axes: Axes) -> Figure:
    # A flat line needs a whole number on either side, or its axis has no scale.
    low, high = axes.dataLim.intervaly
    if high - low < 1:
        axes.set_ylim(low - 1.1, high + 1.1)
    for axis, ticks in ((axes.xaxis, 4), (axes.yaxis, 6)):
        axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(lambda value, _: number(value))
    if axes.get_legend_handles_labels()[1]:
        figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize=9)
    return figure

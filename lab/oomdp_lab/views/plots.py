"""The report's plots, as PNGs. Each is as wide as a phone, so its text is never shrunk.

Names from a profile are left to the page's captions, since the font may lack their letters.
"""

import io
from collections.abc import Sequence
from typing import Literal, NamedTuple

import PIL.Image
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oomdp_lab.runs.episodes import Death, Ending, Episode, Point
from oomdp_lab.views.wording import number
from oomdp_perception.appearance import Screen

_SIZE_INCHES, _DPI = (4.0, 2.8), 220
_BLUE, _ORANGE = "#1f66b3", "#c75b00"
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


def death_map(deaths: Sequence[Death], screen: Screen, background: bytes | None) -> Figure:
    """Draw a cross for each death, over the PNG `background` if there is one."""
    figure, axes = _new()
    if background:
        picture = PIL.Image.open(io.BytesIO(background))
        axes.imshow(picture, extent=(0, screen.width, screen.height, 0), interpolation="nearest")
    else:
        axes.grid(color="0.9")
    xs, ys = [d.x for d in deaths], [d.y for d in deaths]
    axes.plot(xs, ys, "X", color="red", markeredgecolor="white", markersize=9, clip_on=False)
    axes.set(xlabel="player's x (pixels from the left)", xlim=(0, screen.width))
    axes.set(ylabel="player's y (pixels from the top)", ylim=(screen.height, 0))
    axes.set_aspect(0.5)  # The console's pixels are twice as wide as they are high.
    return figure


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
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _finished(figure: Figure, axes: Axes) -> Figure:
    # A flat line needs a whole number on either side, or its axis has no scale.
    low, high = axes.dataLim.intervaly
    if high - low < 1:
        axes.set_ylim(low - 1.1, high + 1.1)
    for axis, ticks in ((axes.xaxis, 4), (axes.yaxis, 6)):
        axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(lambda value, _: number(value))
    if labels := axes.get_legend_handles_labels()[1]:
        columns = 2 if len(labels) > 2 else len(labels)
        figure.legend(loc="outside upper center", ncols=columns, frameon=False)
    return figure

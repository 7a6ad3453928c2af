"""`metrics.csv`, which training appends to as it goes, and the same rows for TensorBoard."""

import csv
import io
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from typing import Any, NamedTuple, TextIO

from oomdp_lab.runs.episodes import Episode, Moment, endings
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.run import METRICS_FILE, Run

EVENTS_FOLDER = "tensorboard"
# Within an episode, a row is added each time that the run passes a multiple of this.
ROW_FRAMES = 5_000


class _Row(NamedTuple):
    """`score` is the episode's return, if it is over and was not cut short."""

    frames: int
    episode: int
    score: float | None
    return_so_far: float
    episode_frames: int
    lives_lost: int
    screen: int
    controller: str | None


COLUMNS = ["return" if name == "score" else name for name in _Row._fields]


class Metrics:
    """An onlooker that writes a row now and then. `end_episode` writes one more."""

    def __init__(self, run: Run, file: TextIO, events: Any) -> None:
        self._run, self._rows, self._events = run, csv.writer(file, lineterminator="\n"), events
        self._start = self._last_frames = run.frames

    def __call__(self, moment: Moment) -> None:
        frames = self._start + moment.episode.frames
        is_due = frames // ROW_FRAMES > self._last_frames // ROW_FRAMES
        self._last_frames = frames
        if is_due and not (moment.transition.ended or moment.transition.truncated):
            self._write(_row(self._start, len(self._run.episodes) + 1, moment.episode, False))

    def end_episode(self) -> None:
        """Add the run's last episode, which has just been appended to it."""
        episode = self._run.episodes[-1]
        self._write(_row(self._start, len(self._run.episodes), episode, not episode.cut))
        self._start += episode.frames

    def _write(self, row: _Row) -> None:
        self._rows.writerow(row)
        if self._events:
            for name, value in zip(COLUMNS[1:], row[1:]):
                if isinstance(value, int | float):
                    self._events.add_scalar(name, value, row.frames)


@contextmanager
def open_metrics(run: Run) -> Iterator[Metrics]:
    """Go on with the run's file, without the rows that a crash has left beyond its checkpoint."""
    path = run.folder / METRICS_FILE
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *_rows_so_far(run)])
    write_atomically(path, text.getvalue().encode())
    with ExitStack() as stack:
        file = stack.enter_context(path.open("a", buffering=1, encoding="utf-8", newline=""))
        events = None
        if find_spec("tensorboard"):
            from tensorboard.summary import Writer

            events = stack.enter_context(closing(Writer(str(run.folder / EVENTS_FOLDER))))
        yield Metrics(run, file, events)


def _rows_so_far(run: Run) -> list[Any]:
    """The rows of the finished episodes: as they were written, or else one for each episode."""
    path = run.folder / METRICS_FILE
    if path.is_file():
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        rows = [row for row in csv.reader(lines) if len(row) == len(COLUMNS) and row[1].isdecimal()]
        kept = [row for row in rows if int(row[1]) <= len(run.episodes)]
        if kept and kept[-1][0] == str(run.frames):
            return kept
    start, rebuilt = run.frames - sum(episode.frames for episode in run.episodes), []
    for number, (episode, ending) in enumerate(zip(run.episodes, endings(run.episodes, run.game))):
        rebuilt.append(_row(start, number + 1, episode, ending == "whole"))
        start += episode.frames
    return rebuilt


def _row(start: int, number: int, episode: Episode, is_whole: bool) -> _Row:
    return _Row(
        frames=start + episode.frames,
        episode=number,
        score=episode.score if is_whole else None,
        return_so_far=episode.score,
        episode_frames=episode.frames,
        lives_lost=len(episode.deaths),
        screen=episode.screen,
        controller=episode.turns[-1].controller if episode.turns else None,
    )

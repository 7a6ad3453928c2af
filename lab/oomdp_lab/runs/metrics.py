"""`metrics.csv`, which training appends to as it goes, and the same rows for TensorBoard."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, NamedTuple

import msgspec

from oomdp_lab.runs.episodes import Episode, Moment, endings
from oomdp_lab.runs.events import AddScalars, open_events
from oomdp_lab.runs.files import resumable, write_atomically
from oomdp_lab.runs.run import EVENTS_FILE, METRICS_FILE, Run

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

    def __init__(self, run: Run, file: BinaryIO, add_scalars: AddScalars) -> None:
        self._run, self._file, self._add_scalars = run, file, add_scalars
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
        with resumable(self._run.folder, METRICS_FILE):
            self._file.write(_as_csv([row]))
            self._add_scalars(row.frames, _scalars(row))


@contextmanager
def open_metrics(run: Run) -> Iterator[Metrics]:
    """Go on with the run's file, without the rows that a crash has left beyond its checkpoint."""
    path, rows = run.folder / METRICS_FILE, _rows_so_far(run)
    with ExitStack() as stack:
        with resumable(run.folder, METRICS_FILE):
            write_atomically(path, _as_csv([COLUMNS, *rows]))
            add_scalars = stack.enter_context(open_events(run.folder / EVENTS_FILE))
            for row in rows:
                add_scalars(row.frames, _scalars(row))
        yield Metrics(run, stack.enter_context(path.open("ab", buffering=0)), add_scalars)


def _as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _scalars(row: _Row) -> dict[str, float]:
    named = zip(COLUMNS[1:], row[1:])
    return {name: value for name, value in named if isinstance(value, int | float)}


def _rows_so_far(run: Run) -> list[_Row]:
    """The rows of the finished episodes: as they were written, or else one for each episode."""
    path, kept = run.folder / METRICS_FILE, []
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    for line in text.splitlines():
        with suppress(msgspec.ValidationError):  # The header, or a line that a crash cut short.
            kept.append(msgspec.convert([c or None for c in line.split(",")], _Row, strict=False))
    kept = [row for row in kept if row.episode <= len(run.episodes)]
    if kept and kept[-1].frames == run.frames:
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
        score=float(episode.score) if is_whole else None,
        return_so_far=float(episode.score),
        episode_frames=episode.frames,
        lives_lost=len(episode.deaths),
        screen=episode.screen,
        controller=episode.turns[-1].controller if episode.turns else None,
    )

"""A live progress bar, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from oomdp import InputError
from oomdp_lab.runs.episodes import Moment, Onlooker, whole_returns
from oomdp_lab.runs.run import Run
from oomdp_lab.views.wording import counted, number

_REDRAW_SECONDS = 0.25
# If stderr is not a terminal, a plain line is printed this often in place of the bar.
_LOG_SECONDS = 15


@contextmanager
def training_progress(run: Run) -> Iterator[Onlooker]:
    """Yield an onlooker that shows how far training has got."""
    console = Console(stderr=True)
    columns = (BarColumn(20), TextColumn("{task.description}"), TimeElapsedColumn())
    bar = Progress(*columns, console=console)
    task = bar.add_task("", total=run.settings.frames)
    drawn_at, logged_at = 0.0, time.monotonic()
    last: Moment | None = None

    def status(moment: Moment, frames: int) -> str:
        is_atari, returns = "screens" in moment.info, whole_returns(run.episodes, run.game)
        parts = [counted(frames, "frame" if is_atari else "step")]
        if is_atari and run.checked.domain.rooms:
            parts.append(f"screen {moment.episode.screen}")
        if returns:
            parts.append(f"best return {number(max(returns))}")
        else:
            parts.append(f"no whole episode yet ({number(moment.episode.score)} so far)")
        parts.append(counted(len(run.checked.rules()), "rule"))
        if run.simulated and (lack := run.simulated.lack):
            parts.append(lack.partition(":")[0])  # The rest is said when training ends.
        return ", ".join(parts)

    def onlooker(moment: Moment) -> None:
        nonlocal drawn_at, logged_at, last
        # The bar starts only now, so that an error during setup is printed without one.
        bar.start()
        last, now = moment, time.monotonic()
        if now - drawn_at > _REDRAW_SECONDS:
            drawn_at, frames = now, run.frames + moment.episode.frames
            line = status(moment, frames)
            bar.update(task, completed=frames, description=line)
            if not console.is_terminal and now - logged_at > _LOG_SECONDS:
                logged_at = now
                console.print(line, highlight=False)

    try:
        yield onlooker
    finally:
        if last is not None:
            total = run.frames if run.solved else run.settings.frames
            bar.update(
                task, completed=run.frames, total=total, description=status(last, run.frames)
            )
            bar.stop()


@contextmanager
def seed_progress() -> Iterator[Callable[[int, int], None]]:
    """Yield a function that shows how many seeds are done, of how many."""
    columns = (BarColumn(30), MofNCompleteColumn(), TextColumn("seeds"), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True))
    task, logged_at = bar.add_task(""), time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal logged_at
        bar.update(task, completed=done, total=total)
        bar.start()
        if not bar.console.is_terminal and time.monotonic() - logged_at > _LOG_SECONDS:
            logged_at = time.monotonic()
            bar.console.print(f"{done:,} of {counted(total, 'seed')}", highlight=False)

    try:
        yield progress
    except (InputError, OSError):
        # Bad input gets its one line, with no bar above it.
        bar.live.transient = True
        bar.live.stop()
        raise
    finally:
        if bar.live.is_started:
            bar.stop()

"""Stopping on Ctrl-C, SIGTERM or a closed terminal, with nothing lost."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# A wrapper such as `timeout` sends one signal twice: to the process, and to its group.
_DUPLICATE_SECONDS = 0.1


class Stopped(KeyboardInterrupt):
    """A signal asked the process to stop. `status` is what a shell would report for it."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.status = 128 + number


@contextmanager
def deferred_stop() -> Iterator[Callable[[], bool]]:
    """Defer a stop signal until the block ends, so that no half-updated model is ever saved.

    Yields a function that returns whether a signal has arrived.
    A second signal raises `Stopped` at once, so that a user can leave an env that hangs.
    """
    received: list[tuple[int, float]] = []

    def note(number: int) -> None:
        received.append((number, time.monotonic()))
        if received[-1][1] - received[0][1] > _DUPLICATE_SECONDS:
            raise Stopped(number)

    with _handled(note):
        yield lambda: bool(received)
    if received:
        raise Stopped(received[0][0])


@contextmanager
def raising_stop() -> Iterator[None]:
    """Raise `Stopped` on a stop signal, so that workers and temporary files are cleaned up."""
    raised_at: float | None = None

    def stop(number: int) -> None:
        nonlocal raised_at
        if raised_at is None or time.monotonic() - raised_at > _DUPLICATE_SECONDS:
            raised_at = time.monotonic()
            raise Stopped(number)

    with _handled(stop):
        yield


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    def handle(number: int, _: FrameType | None) -> None:
        handler(number)

    # `nohup` ignores SIGHUP on purpose, and a benchmark's worker leaves Ctrl-C to its parent.
    may_stay_ignored = ("SIGHUP", "SIGINT") if multiprocessing.parent_process() else ("SIGHUP",)
    previous = {}
    # Python lets only the main thread set a handler.
    if threading.current_thread() is threading.main_thread():
        for stop in _STOP_SIGNALS:
            if stop.name in may_stay_ignored and signal.getsignal(stop) == signal.SIG_IGN:
                continue
            previous[stop] = signal.signal(stop, handle)
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)

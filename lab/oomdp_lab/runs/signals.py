"""Stopping on Ctrl-C, SIGTERM or a closed terminal, with nothing lost."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_STOPS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# A wrapper such as `timeout` sends one signal twice: to the process, and to its group.
_ECHO_SECONDS = 0.1


class Stopped(KeyboardInterrupt):
    """A signal asked the process to stop. `status` is what a shell would report for it."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.status = 128 + number


@contextmanager
def deferred_stop() -> Iterator[Callable[[], bool]]:
    """Hold a signal until the block ends, so that no half-updated model is ever saved.

    Yields a test of whether one has come. A second signal raises `Stopped` at once, which is the
    way out of a user's env that hangs.
    """
    received: list[tuple[int, float]] = []

    def note(number: int) -> None:
        received.append((number, time.monotonic()))
        if received[-1][1] - received[0][1] > _ECHO_SECONDS:
            raise Stopped(number)

    with _handled(note):
        yield lambda: bool(received)
    if received:
        raise Stopped(received[0][0])


@contextmanager
def raising_stop() -> Iterator[None]:
    """Turn a signal into `Stopped`, so that workers and temporary files are cleared up."""
    first: list[float] = []

    def stop(number: int) -> None:
        if not first or time.monotonic() - first[0] > _ECHO_SECONDS:
            first[:] = [time.monotonic()]
            raise Stopped(number)

    with _handled(stop):
        yield


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    def handle(number: int, _: FrameType | None) -> None:
        handler(number)

    main = threading.current_thread() is threading.main_thread()
    # `nohup` ignores SIGHUP on purpose, and a benchmark's worker leaves Ctrl-C to its parent.
    spared = ("SIGHUP", "SIGINT") if multiprocessing.parent_process() else ("SIGHUP",)
    wanted = [s for s in _STOPS if s.name not in spared or signal.getsignal(s) != signal.SIG_IGN]
    previous = {s: signal.signal(s, handle) for s in wanted if main}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)

"""Running calls on this machine's cores, or on a Ray cluster. A failure stops no other."""

import logging
import os
import signal
import socket
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from joblib.externals.loky import ProcessPoolExecutor

from oomdp import InputError
from oomdp_lab.runs.settings import check_range

MAX_JOBS = 1_024
# An idle worker exits after this long, so that none outlives a parent that was killed.
_IDLE_SECONDS = 10
# Each worker has one core, so its libraries should not start a thread for every core.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
T = TypeVar("T")


class FatalError(InputError):
    """An error that every other call would meet too, such as bad input or a full disk."""


class Failure(NamedTuple):
    """Why a call gave no result, in one line. It is `fatal` if the call raised `FatalError`."""

    cause: str
    fatal: bool = False


Results = Generator[tuple[int, T | Failure], None, None]


@dataclass(frozen=True)
class Workers:
    """Where calls run: in `jobs` local processes, or on the Ray cluster at the address `ray`.

    A single job runs in this process, unless it must be `isolated` from it.
    """

    jobs: int = 1
    ray: str | None = None
    isolated: bool = False

    def __post_init__(self) -> None:
        check_range("--jobs", self.jobs, 1, MAX_JOBS)
        if self.ray is not None:
            if self.jobs != 1:
                raise InputError("a Ray cluster chooses its own number of jobs; leave out --jobs")
            _check_cluster(self.ray)

    def run(self, calls: Sequence[Callable[[], T]]) -> Results[T]:
        """Yield each call's index and its result or Failure, in the order that they finish.

        Closing the generator stops the calls that have not finished.
        """
        if self.ray is not None:
            return _on_ray(calls, self.ray)
        if self.jobs > 1 or self.isolated:
            return _on_cores(calls, self.jobs)
        return ((index, _attempt(call)) for index, call in enumerate(calls))


def _attempt(call: Callable[[], T]) -> T | Failure:
    try:
        return call()
    except FatalError as error:
        return Failure(str(error), fatal=True)
    except (Exception, SystemExit) as error:  # No error of one call may stop the others.
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    return Failure(" ".join(f"{type(error).__name__}: {error}".split()))


def _on_cores(calls: Sequence[Callable[[], T]], jobs: int) -> Results[T]:
    """Run the calls in local processes.

    Each process has a pool to itself, because a process that dies breaks its whole pool.
    """
    todo = deque(enumerate(calls))
    idle: list[Any] = []
    running: dict[Future[T | Failure], tuple[int, Any]] = {}
    try:
        while todo or running:
            while todo and len(running) < jobs:
                index, call = todo.popleft()
                pool = idle.pop() if idle else _new_pool()
                running[pool.submit(_attempt, call)] = index, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index, pool = running.pop(future)
                if error := future.exception():
                    pool.shutdown(kill_workers=True)
                    died = isinstance(error, BrokenExecutor | KeyboardInterrupt)
                    yield index, Failure("its process died") if died else _failure(error)
                else:
                    idle.append(pool)
                    yield index, future.result()
    finally:
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown(kill_workers=True)


def _new_pool() -> Any:
    # A terminal sends Ctrl-C to the workers too, and it is for their parent to stop them.
    return ProcessPoolExecutor(
        1,
        timeout=_IDLE_SECONDS,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env={name: os.environ.get(name, "1") for name in _THREAD_VARIABLES},
    )


def _check_cluster(address: str) -> None:
    """Refuse at once an address that Ray would keep trying for minutes."""
    try:
        import ray  # noqa: F401
    except ImportError:
        raise InputError("--ray needs Ray; pip install 'ray[client]', or use --jobs") from None
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), timeout=5).close()
    except (OSError, ValueError) as error:
        fix = "give the address that `ray start --head` prints"
        raise InputError(f"--ray {address} cannot be reached ({error}); {fix}") from None


def _on_ray(calls: Sequence[Callable[[], T]], address: str) -> Results[T]:
    """Run the calls as Ray tasks. A connection that the caller has made is used, and left open."""
    import ray

    was_connected = ray.is_initialized()
    try:
        if not was_connected:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        fix = "run `ray start --head` with the same Ray and Python; ray:// needs 'ray[client]'"
        raise InputError(f"--ray {address} failed ({_failure(error).cause}); {fix}") from None
    waiting: dict[Any, int] = {}
    try:
        remote: Any = ray.remote(max_retries=0)(lambda call: _attempt(call))
        for index, call in enumerate(calls):
            waiting[remote.remote(call)] = index
        while waiting:
            (done,), _ = ray.wait(list(waiting))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = _failure(error)
            yield waiting.pop(done), result
    finally:
        # Forced, because a task in compiled code would not notice an interrupt.
        for task in waiting:
            ray.cancel(task, force=True)
        if not was_connected:
            ray.shutdown()

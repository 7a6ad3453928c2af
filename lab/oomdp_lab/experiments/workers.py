"""Running calls on this machine's cores, or on a Ray cluster. One's failure stops no other."""

import logging
import os
import signal
import socket
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from joblib.externals.loky import ProcessPoolExecutor

from oomdp import InputError
from oomdp_lab.runs.settings import check_range

MAX_JOBS = 1_024
# A worker whose parent was killed leaves after it has been idle for this long.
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
    """Raised by a call whose fault is not its own, so that the others would meet it too."""


class Failure(NamedTuple):
    """Why a call gave no result, in one line. It is `fatal` if the call raised `FatalError`."""

    cause: str
    fatal: bool = False


Results = Generator[tuple[int, T | Failure], None, None]


@dataclass(frozen=True)
class Workers:
    """`jobs` processes, or the Ray cluster at `ray`. One job runs here, unless `isolated`."""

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
        """Each call's place in `calls` and its result, as it finishes. Closing stops the rest."""
        if self.ray is not None:
            return _on_ray(calls, self.ray)
        if self.jobs > 1 or self.isolated:
            return _on_cores(calls, self.jobs)
        return ((number, _attempt(call)) for number, call in enumerate(calls))


def _attempt(call: Callable[[], T]) -> T | Failure:
    try:
        return call()
    except FatalError as error:
        return Failure(str(error), fatal=True)
    except (Exception, SystemExit) as error:  # Whatever one raises, the others must not be lost.
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    return Failure(" ".join(f"{type(error).__name__}: {error}".split()))


def _on_cores(calls: Sequence[Callable[[], T]], jobs: int) -> Results[T]:
    """Each process has a pool to itself, because a death breaks the whole pool that it is in."""
    todo = list(enumerate(calls))[::-1]
    idle: list[Any] = []
    running: dict[Future[T | Failure], tuple[int, Any]] = {}
    try:
        while todo or running:
            while todo and len(running) < jobs:
                (number, call), pool = todo.pop(), idle.pop() if idle else _new_pool()
                running[pool.submit(_attempt, call)] = number, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, pool = running.pop(future)
                if error := future.exception():
                    pool.shutdown(kill_workers=True)
                    died = isinstance(error, BrokenExecutor | KeyboardInterrupt)
                    yield number, Failure("its process died") if died else _failure(error)
                else:
                    idle.append(pool)
                    yield number, future.result()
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
    """The cluster's nodes need this package. A connection that the caller has made is kept."""
    import ray

    connected = ray.is_initialized()
    try:
        if not connected:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        fix = "run `ray start --head` with the same Ray and Python; ray:// needs 'ray[client]'"
        raise InputError(f"--ray {address} failed ({_failure(error).cause}); {fix}") from None
    waiting: dict[Any, int] = {}
    try:
        remote: Any = ray.remote(max_retries=0)(lambda call: _attempt(call))
        for number, call in enumerate(calls):
            waiting[remote.remote(call)] = number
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
        if not connected:
            ray.shutdown()

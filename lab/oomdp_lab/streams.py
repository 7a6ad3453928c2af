"""Keeping other people's prints away from the streams that a user reads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

_STDOUT, _STDERR = 1, 2


def tell(message: str) -> None:
    """Print one line for the user on stderr."""
    print("oomdp:", " ".join(message.splitlines()), file=sys.stderr)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Send what Python, C and child processes print to stderr, so that stdout has results alone."""
    with _diverted(_STDOUT, _STDERR), redirect_stdout(sys.stderr):
        yield


@contextmanager
def no_stderr() -> Iterator[None]:
    """Hide what C libraries print, such as OpenCV's false "not supported" for WebM."""
    with Path(os.devnull).open("w") as nowhere, _diverted(_STDERR, nowhere.fileno()):
        yield


@contextmanager
def _diverted(descriptor: int, target: int) -> Iterator[None]:
    stream = sys.stdout if descriptor == _STDOUT else sys.stderr
    stream.flush()
    kept = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        stream.flush()
        os.dup2(kept, descriptor)
        os.close(kept)

"""Sending elsewhere what C libraries print, which Python's own redirection does not catch."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STDOUT, STDERR = 1, 2


@contextmanager
def no_stderr() -> Iterator[None]:
    """Hide what C libraries print, such as OpenCV's false "not supported" for WebM."""
    with Path(os.devnull).open("w") as nowhere, diverted(STDERR, nowhere.fileno()):
        yield


@contextmanager
def diverted(descriptor: int, target: int) -> Iterator[None]:
    """Send what is written to STDOUT or STDERR to the file descriptor `target`."""
    stream = sys.stdout if descriptor == STDOUT else sys.stderr
    stream.flush()
    kept = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        stream.flush()
        os.dup2(kept, descriptor)
        os.close(kept)

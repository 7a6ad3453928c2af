"""Keeping other people's prints away from the streams that a user reads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout


def tell(message: str) -> None:
    """Print one line for the user on stderr."""
    print("oomdp:", " ".join(message.splitlines()), file=sys.stderr)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Send what Python, C and child processes print to stderr, so that stdout has results alone."""
    from oomdp_roms.streams import STDERR, STDOUT, diverted  # late, so that --help is instant

    with diverted(STDOUT, STDERR), redirect_stdout(sys.stderr):
        yield

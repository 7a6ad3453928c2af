"""The `oomdp` command: its exit status, and how errors and warnings reach the user."""

import io
import sys
import warnings

import typer

from oomdp_lab.cli.app import app
from oomdp_lab.runs.signals import raising_stop
from oomdp_lab.streams import tell


def main(arguments: list[str] | None = None) -> int:
    """Run the command line, and return its exit status.

    That is 0 for success, 1 if a seed failed, 2 for bad input, and 128 + n after signal n.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class may be named in letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with raising_stop(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            return app(arguments or ["--help"], prog_name="oomdp", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort) as stop:
        return getattr(stop, "status", 130)
    except SystemExit as error:
        # Typer exits like this when the pipe that `--help` writes to has been closed.
        if isinstance(error.__context__, BrokenPipeError):
            return 0
        raise
    except typer.TyperException as error:
        tell(f"{error.format_message()} See oomdp --help.")
    except OSError as error:
        tell(f"{error.filename or 'error'}: {error.strerror or error}")
    except ValueError as error:
        from oomdp import InputError

        if not isinstance(error, InputError):
            raise
        tell(str(error))
    return 2

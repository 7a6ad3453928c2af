"""Calling a user's code, so that whatever it raises is reported in one line."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from oomdp.core.errors import InputError

T = TypeVar("T")
# An error is reported at the first line of its traceback that is outside these packages.
_NOT_THE_USERS = ("oomdp", "importlib", "_frozen_importlib")


def blamed(what: str, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call a user's code, and turn any exception into a BreachError of one line.

    The line starts with `what`, and ends with the file and line number in the user's code.
    """
    try:
        return function(*arguments, **options)
    except BreachError:
        raise
    except (Exception, SystemExit) as error:
        raise BreachError(f"{what}: {type(error).__name__}: {error}{_place(error)}") from error


def _place(error: BaseException) -> str:
    """The outermost line of the user's code in the traceback, or "" if there is none."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if not frame.f_globals.get("__name__", "").startswith(_NOT_THE_USERS):
            return f" (at {Path(frame.f_code.co_filename).name}, line {line})"
    return ""


class BreachError(InputError):
    """A plug-in or a predicate has broken its protocol. The message names it."""

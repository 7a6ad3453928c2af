"""A user's code, from `module:name` or as the object itself."""

import inspect
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from oomdp import Domain, InputError

T = TypeVar("T")
DEFAULT_PLANNER = "default"
_PACKAGES = ("oomdp", "importlib", "_frozen_importlib")


class Plugin(NamedTuple):
    """`target` is a factory, or what one would make. `name` is how a run records it."""

    name: str
    target: Any

    @staticmethod
    def of(given: object) -> "Plugin":
        """Text is imported as `module:name`, from the usual places and then the current folder."""
        if isinstance(given, Plugin):
            return given
        if not isinstance(given, str):
            named: Any = given if hasattr(given, "__qualname__") else type(given)
            return Plugin(f"{named.__module__}:{named.__qualname__}", given)
        module, _, path = given.partition(":")
        parts = [*module.split("."), *path.split(".")]
        if module.endswith(".py") or not all(part.isidentifier() for part in parts):
            raise InputError(f"{given!r} is no plug-in; for Mine in mine.py, write mine:Mine")
        # Last, so that no file there takes the place of an installed package.
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        found = blamed(f"{given} could not be imported", import_module, module)
        return Plugin(
            given, blamed(f"{given} was not found", reduce, getattr, path.split("."), found)
        )

    def make(self, method: str, domain: Domain) -> Any:
        """The target if it is an object with `method`; else what it returns when called.

        A factory of models is given the domain. Any other is given it if it needs an argument.
        """
        target = self.target
        if not callable(target) or (hasattr(target, method) and not inspect.isclass(target)):
            return target
        needs = blamed(f"{self.name} is no factory", inspect.signature, target).parameters.values()
        required = [p for p in needs if p.default is p.empty and "VAR" not in p.kind.name]
        arguments = [domain] if required or method == "predict" else []
        return blamed(f"{self.name}({'domain' * len(arguments)}) failed", target, *arguments)


def is_plugin(name: object) -> bool:
    """Whether an `agent` is a user's, and not the name of a shipped one."""
    return name is not None and (not isinstance(name, str) or ":" in name)


def blamed(what: str, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call a user's code. What it raises becomes one line, with the place in that code."""
    try:
        return function(*arguments, **options)
    except (Exception, SystemExit) as error:
        if isinstance(error, BreachError):
            raise
        frames = traceback.walk_tb(error.__traceback__)
        own = [
            f" (at {Path(frame.f_code.co_filename).name}, line {line})"
            for frame, line in frames
            if not frame.f_globals.get("__name__", "").startswith(_PACKAGES)
        ]
        raise BreachError(f"{what}: {type(error).__name__}: {error}{''.join(own[:1])}") from error


class BreachError(InputError):
    """A plug-in has broken its protocol. The message names it and the method."""

"""Loading a user's code, given as `module:name` or as an object, and reporting its errors."""

import inspect
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from oomdp import Domain, InputError
from oomdp.core.blame import blamed

DEFAULT_PLANNER = "default"


class Plugin(NamedTuple):
    """A user's model, planner or experiment.

    `target` is the object itself, or a factory of it. `name` is the `module:name` that a run saves.
    """

    name: str
    target: Any

    @staticmethod
    def of(given: object) -> "Plugin":
        """Wrap an object, or import the one that a string `module:name` refers to.

        The current folder is added to `sys.path`, so the module may be a file there.
        """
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
        imported = blamed(f"{given} could not be imported", import_module, module)
        target = blamed(f"{given} was not found", reduce, getattr, path.split("."), imported)
        return Plugin(given, target)

    def make(self, method: str, domain: Domain) -> Any:
        """Return the model or planner: the target itself if it has `method`, or what it makes.

        `method` is "predict" for a model, and "plan" for a planner. A factory of models is always
        called with the domain. A factory of planners gets it only if it needs an argument.
        """
        target = self.target
        if not callable(target) or (hasattr(target, method) and not inspect.isclass(target)):
            return target
        signature = blamed(f"{self.name} is no factory", inspect.signature, target)
        if method == "predict" or any(map(_is_required, signature.parameters.values())):
            return blamed(f"{self.name}(domain) failed", target, domain)
        return blamed(f"{self.name}() failed", target)


def _is_required(parameter: inspect.Parameter) -> bool:
    variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not variadic


def is_plugin(name: object) -> bool:
    """Whether an `agent` is a user's, and not the name of a shipped one."""
    return name is not None and (not isinstance(name, str) or ":" in name)

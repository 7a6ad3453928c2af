"""The public names of the installed packages, as data. Run it to pin a release."""

import inspect
import json
from importlib import import_module

MODULES = (
    "oomdp",
    "oomdp.abstraction",
    "oomdp.kool",
    "oomdp.worlds",
    "oomdp_agents",
    "oomdp_lab",
    "oomdp_lab.experiments",
    "oomdp_lab.notebook",
    "oomdp_perception",
    "oomdp_perception.detector",
    "oomdp_roms",
)


def parameters(function):
    """Each parameter's name, kind, and whether it must be given."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [[p.name, p.kind.name, p.default is p.empty] for p in found]


def describe(value):
    """The parameters of a function, or those of a class and of the members that we gave it."""
    ours = [c for c in getattr(value, "__mro__", ()) if c.__module__.startswith("oomdp")]
    members = sorted({name for c in ours for name in vars(c) if not name.startswith("_")})
    return {"": parameters(value)} | {m: parameters(getattr(value, m)) for m in members}


def public_api():
    modules = map(import_module, MODULES)
    return {f"{m.__name__}:{n}": describe(getattr(m, n)) for m in modules for n in m.__all__}


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in public_api().items())
    print("{\n" + ",\n".join(lines) + "\n}")

"""Training, playing and run folders: everything that the `oomdp` command does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oomdp_lab.abstracting import abstract
    from oomdp_lab.accuracy import check
    from oomdp_lab.benchmarking.running import benchmark
    from oomdp_lab.comparing import compare
    from oomdp_lab.explaining import why
    from oomdp_lab.pddl.writing import write_pddl
    from oomdp_lab.plugins.contract import check_model, check_planner
    from oomdp_lab.recipes import make_agent
    from oomdp_lab.runs.loading import load_run
    from oomdp_lab.runs.playing import play
    from oomdp_lab.runs.recording import recorded
    from oomdp_lab.runs.rules_file import write_rules
    from oomdp_lab.runs.run import Run
    from oomdp_lab.runs.training import train

__all__ = [
    "Run",
    "abstract",
    "benchmark",
    "check",
    "check_model",
    "check_planner",
    "compare",
    "load_run",
    "make_agent",
    "play",
    "recorded",
    "train",
    "why",
    "write_pddl",
    "write_rules",
]
_HOMES = {
    "Run": "runs.run",
    "abstract": "abstracting",
    "benchmark": "benchmarking.running",
    "check": "accuracy",
    "check_model": "plugins.contract",
    "check_planner": "plugins.contract",
    "compare": "comparing",
    "load_run": "runs.loading",
    "make_agent": "recipes",
    "play": "runs.playing",
    "recorded": "runs.recording",
    "train": "runs.training",
    "why": "explaining",
    "write_pddl": "pddl.writing",
    "write_rules": "runs.rules_file",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `oomdp --help` does not wait for OpenCV and ALE.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""Writing `domain.pddl` and `problem.pddl`."""

import warnings
from pathlib import Path
from typing import cast

from oomdp import InputError, Model, State
from oomdp.core.errors import InputWarning
from oomdp.worlds import WORLDS
from oomdp.worlds.goal_world import GoalWorld
from oomdp_lab.pddl.operators import task_of
from oomdp_lab.pddl.text import Files, files_of
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.run import Run

FILES = "domain.pddl", "problem.pddl"
_MAX_RULES = 200


def write_pddl(
    model: Model, start: State, folder: str | Path, name: str = "world"
) -> dict[str, int]:
    """Write what `model` knows, and the problem of getting from `start` to a rewarded end.

    Returns the index of each operator's action, by the operator's name. No file is overwritten.
    """
    return _write(model, start, Path(folder), name).actions


def export(run: Run, folder: Path) -> Files:
    """Write a small world's run as PDDL. The problem starts as the run's seed starts the world."""
    game, agent = run.settings.game, run.settings.agent
    if game not in WORLDS:
        raise InputError(
            f"{game} is a cartridge, and --pddl takes only a small world, such as taxi"
        )
    if not run.has_model:
        raise InputError(f"{agent} learns values, and has no model to export; use --agent doormax")
    if isinstance(world := WORLDS[game](), GoalWorld):
        raise InputError(f"{game} has many tasks and no one rewarded end, so it has no PDDL goal")
    return _write(cast(Model, run.checked), world.reset(seed=run.settings.seed)[0], folder, game)


def _write(model: Model, start: State, folder: Path, name: str) -> Files:
    if blocked := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise InputError(f"{blocked} is a file, and not a folder; choose another --pddl")
    if taken := next((folder / file for file in FILES if (folder / file).exists()), None):
        raise InputError(f"{taken} exists already; remove it, or choose another --pddl")
    task = task_of(model, start)
    if not task.facts:
        raise InputError("the model knows no action that changes the first state; train it longer")
    if not task.has_goal:
        message = "the model knows no way to a rewarded end, so no plan exists; train it longer"
        warnings.warn(message, InputWarning, stacklevel=3)
    files = files_of(task, model.domain, name, model.rules()[:_MAX_RULES])
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in zip(FILES, (files.domain, files.problem)):
        write_atomically(folder / file, text.encode())
    return files

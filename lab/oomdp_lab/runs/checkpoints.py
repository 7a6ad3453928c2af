"""Replacing several files of a folder as one step.

The new files are written to a staging folder, and renaming that folder commits them. They are then
moved into place one by one. If the process dies during those moves, readers take each remaining
file from the committed folder, and the next writer completes the moves.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

from oomdp_lab.runs.files import CHECKPOINT_STAGING, write_atomically

_COMMITTED = ".checkpoint"


def write_checkpoint(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, given by name, so that a reader sees either all of them or none."""
    _move_into_place(folder)
    staging = folder / CHECKPOINT_STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        for name, content in files.items():
            write_atomically(staging / name, content)
        staging.replace(folder / _COMMITTED)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    _move_into_place(folder)


def checkpoint_file(folder: Path, name: str) -> Path:
    """Return the path from which to read the file `name` of the latest checkpoint."""
    committed = folder / _COMMITTED / name
    return committed if committed.exists() else folder / name


def _move_into_place(folder: Path) -> None:
    committed = folder / _COMMITTED
    if committed.is_dir():
        for path in sorted(committed.iterdir()):
            path.replace(folder / path.name)
        committed.rmdir()

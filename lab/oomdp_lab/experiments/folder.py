"""The folder of an experiment or a benchmark: whose results it holds, and one file for each seed.

Results of different code never share a table. When the code changes, the folder's results move to
`earlier/1`, `earlier/2` and so on.
"""

import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from oomdp import InputError
from oomdp.core.errors import InputWarning
from oomdp_lab.experiments.spec import Key
from oomdp_lab.runs.files import Versioned, is_vacant, read_json, sole_writer, write_atomically
from oomdp_lab.runs.loading import current_agent_name

FORMAT = 2
_HEADER = "experiment.json"
_RESULT_FOLDERS = ("seeds", "runs")
_SUMMARY_FILES = ("results.json", "results.csv", "table.md", "plot.png", "curves.png", "hns.png")
CRASHES = "crashes.json"
T = TypeVar("T")


class Header(Versioned):
    """What a folder's results depend on.

    `terms` has a benchmark's options by flag, and its profiles by game.
    `fingerprints` has one for each arm of an experiment, or one for a benchmark's agent.
    Format 1 has no fingerprints.
    """

    experiment: str
    terms: dict[str, Any] = msgspec.field(default_factory=dict)
    fingerprints: dict[str, str] = msgspec.field(default_factory=dict)


@contextmanager
def claimed(
    folder: Path, name: str, fingerprints: Mapping[str, str], terms: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """Lock `folder` for the experiment `name`, and yield all the terms that it then has.

    The folder must be vacant, or hold that experiment already. A term that it has with another
    value is refused, and a new term is added. Results with another fingerprint are set aside.
    If bad input shows before anything is stored, the folder is left vacant.
    """
    path = folder / _HEADER
    if not path.is_file() and not is_vacant(folder):
        raise InputError(f"{folder} holds other files; choose another --out")
    with sole_writer(folder):
        held = read_header(folder) if path.is_file() else Header(FORMAT, name)
        if held.experiment != name:
            raise InputError(
                f"{folder} holds the experiment {held.experiment}; choose another --out"
            )
        unchanged = {
            arm: old for arm, old in held.fingerprints.items() if fingerprints.get(arm, old) == old
        }
        stale = held.format == 1 or unchanged != held.fingerprints
        if stale:
            # The profiles leave with their results: an update may have changed a shipped one.
            held.terms = {key: value for key, value in held.terms.items() if key.startswith("--")}
        _check_terms(folder, held.terms, terms)
        if stale:
            _set_aside(folder, unchanged)
        header = Header(FORMAT, name, {**held.terms, **terms}, {**unchanged, **fingerprints})
        write_atomically(path, msgspec.json.encode(header))
        (folder / "seeds").mkdir(exist_ok=True)
        try:
            yield header.terms
        except InputError:
            _vacate_if_unused(folder)
            raise


def read_header(folder: Path) -> Header:
    header = read_json(folder / _HEADER, Header, FORMAT)
    if "--agent" in header.terms:
        header.terms["--agent"] = current_agent_name(header.terms["--agent"])
    return header


def seed_path(folder: Path, arm: str, seed: int) -> Path:
    return folder / "seeds" / f"{_file_stem(arm)}.{seed}.json"


def finished_seeds(folder: Path, arms: Iterable[str], kind: type[T]) -> dict[Key, T]:
    """The results that `folder` holds for these arms."""
    keys = [(arm, seed) for arm in arms for seed in _seed_numbers(folder, arm)]
    return {key: read_json(seed_path(folder, *key), kind) for key in keys}


def earlier_folders(folder: Path) -> list[Path]:
    """The folders of the results that have been set aside, the oldest first."""
    numbered = [path for path in folder.glob("earlier/*") if path.name.isdecimal()]
    return sorted(
        (path for path in numbered if (path / _HEADER).is_file()), key=lambda path: int(path.name)
    )


def _check_terms(folder: Path, held: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    def shown(term: object) -> str:
        return "unset" if term is None else str(term)

    conflicts = [
        f"{key} {shown(held[key])}, not {shown(value)}"
        for key, value in wanted.items()
        if key in held and held[key] != value
    ]
    if conflicts:
        listed = "; ".join(conflicts)
        raise InputError(f"{folder} holds results with {listed}; choose another --out")


def _set_aside(folder: Path, unchanged_arms: Iterable[str]) -> None:
    """Move the results to a new folder under `earlier`, and copy back those of unchanged arms.

    Nothing is deleted, and the old header stays until the end, so it is safe to be killed here.
    """
    if not any(path.is_file() for name in _RESULT_FOLDERS for path in (folder / name).rglob("*")):
        (folder / CRASHES).unlink(missing_ok=True)
        return
    numbers = [int(path.name) for path in folder.glob("earlier/*") if path.name.isdecimal()]
    earlier = folder / "earlier" / str(max(numbers, default=0) + 1)
    earlier.mkdir(parents=True)
    write_atomically(earlier / _HEADER, folder / _HEADER)
    for name in (*_SUMMARY_FILES, CRASHES, *_RESULT_FOLDERS):
        if (folder / name).exists():
            shutil.move(folder / name, earlier / name)
    (folder / "seeds").mkdir()
    for arm in unchanged_arms:
        for seed in _seed_numbers(earlier, arm):
            write_atomically(seed_path(folder, arm, seed), seed_path(earlier, arm, seed))
    warnings.warn(
        f"{folder} held results that may come from other code or plug-in state; "
        f"they are now in {earlier}, and the seeds asked for are run again",
        InputWarning,
        stacklevel=2,
    )


def _vacate_if_unused(folder: Path) -> None:
    """Remove the header and the empty subfolders, if the header is the only file."""
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    if files == [folder / _HEADER]:
        files[0].unlink()
        with suppress(OSError):
            for path in folder.glob("[!.]*"):
                path.rmdir()


def _seed_numbers(folder: Path, arm: str) -> list[int]:
    numbers = (path.name.split(".")[1] for path in folder.glob(f"seeds/{_file_stem(arm)}.*.json"))
    return sorted(int(number) for number in numbers if number.isdecimal())


def _file_stem(arm: str) -> str:
    """An arm's name is the user's text, so one that is not fit for a file name is hashed."""
    if arm.replace("-", "").isalnum():
        return arm
    return sha256(arm.encode()).hexdigest()[:12]

"""What `oomdp compare` finds, as JSON and as text."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from oomdp import InputError
from oomdp_lab.comparing.curves import curves
from oomdp_lab.comparing.records import Record, read_records
from oomdp_lab.runs.episodes import RECENT_EPISODES
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import check_range
from oomdp_lab.views.wording import number

MAX_RECORDS = 200
_MEASURES = {
    "run": f"A run's score is the mean of its last {RECENT_EPISODES} whole episodes of training.",
    "benchmark": "A benchmark's score is the mean of its seeds' last evaluations.",
}


def compare(*runs: Run | str | Path, out: str | Path | None = None) -> dict[str, Any]:
    """Compare runs and benchmark folders, draw their curves, and return `oomdp compare`'s JSON.

    `out` is the PNG to write. The default is in `runs/`, and is the same for the same folders.
    """
    check_range("the number of runs", len(runs), 1, MAX_RECORDS)
    names = [run.folder if isinstance(run, Run) else run for run in runs]
    digest = sha256(repr([str(Path(name).resolve()) for name in names]).encode()).hexdigest()
    picture = Path(out or f"runs/compare-{digest[:6]}.png")
    if picture.suffix.lower() != ".png":
        raise InputError(f"--out {picture} must name a file that ends in .png")
    records = [record for name in names for record in read_records(name)]
    check_range("the number of runs", len(records), 1, MAX_RECORDS)
    picture.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(picture, curves(records))
    return {
        "runs": [_as_json(record) for record in records],
        "differences": _differences(records),
        "plot": str(picture),
    }


def _as_json(record: Record) -> dict[str, Any]:
    return {
        "run": record.name,
        "kind": record.kind,
        "frames": record.frames,
        "scores": {game: curve.final for game, curve in record.games.items()},
        "curves": {game: list(map(list, curve.points)) for game, curve in record.games.items()},
    }


def _differences(records: Sequence[Record]) -> dict[str, list[Any]]:
    """Each setting that differs among the records that have it. The others get None."""
    found = {}
    for key in dict.fromkeys(key for record in records for key in record.settings):
        first, *others = [record.settings[key] for record in records if key in record.settings]
        if any(value != first for value in others):
            found[key] = [record.settings.get(key) for record in records]
    return found


def as_text(found: dict[str, Any]) -> str:
    """Return the text of `oomdp compare`, from the result of `compare`."""
    runs = found["runs"]
    numbers = [str(n + 1) for n in range(len(runs))]
    lines = [f"{n}: {run['run']}" for n, run in zip(numbers, runs)]
    rows = [["final score", *numbers]]
    for game in dict.fromkeys(game for run in runs for game in run["scores"]):
        rows.append([game, *(_score(run["scores"], game) for run in runs)])
    rows.append(["after frames", *(number(run["frames"]) for run in runs)])
    lines += ["", *_aligned(rows), ""]
    lines += dict.fromkeys(_MEASURES[run["kind"]] for run in runs)
    if found["differences"]:
        settings = [[key, *map(_setting, values)] for key, values in found["differences"].items()]
        lines += ["", *_aligned([["setting", *numbers], *settings])]
    elif len(runs) > 1:
        lines += ["", "No setting differs."]
    return "\n".join([*lines, "", f"The curves are in {found['plot']}"])


def _score(scores: dict[str, float | None], game: str) -> str:
    if game not in scores:
        return "-"
    score = scores[game]
    return "none yet" if score is None else number(score)


def _setting(value: object) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else json.dumps(value)


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]

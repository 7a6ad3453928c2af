"""A run's rulebook as a TOML file, which a person can edit and `play` can use."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_type_hints

import msgspec
import numpy as np
import tomlkit

from oomdp import Dynamics, InputError
from oomdp.core.errors import InputWarning
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.validation import label, validated
from oomdp.dynamics.wording import sentence
from oomdp_lab.runs.files import MAX_BYTES, write_atomically
from oomdp_lab.runs.rule_usage import tracking_entries
from oomdp_lab.runs.run import Run
from oomdp_roms import Profile, parse_profile
from oomdp_roms.fields import convert, parse_toml

# The rulebook's lists of entries, in the order in which they are written.
_LISTS: tuple[str, ...] = "advantages", "rules", "moves", "solids", "shots", "meters", "motions"
_LISTS += "places", "primitives", "floors", "cycles", "trails", "tested"
# The values of these keys are the game's own names, in which letter case matters.
_CASE_SENSITIVE = {"actions", "cls", "of", "meter", "ticks", "touch", "shot", "profile"}
_CASE_SENSITIVE |= {"action", "form", "carrying", "steady", "frames", "map"}
_CASE_SENSITIVE |= {"network"}
_HEADER = """All that was learned of {game}. Edit it, and then: oomdp play RUN --rules FILE
Comments are not read. Distances are in pixels, times in ticks, and y grows downwards.
Of a trigger's rules, the first that fits holds. If none fits a tried class, nothing happens."""
_VALUES_HEADER = """Play goes by the values below, and no plan is made.
An action's value is that of the [network], if there is one, plus the [[advantages]] that hold.
The laws only track the player and its shots, and those that are marked UNUSED do nothing.
To make the agent plan with the laws, delete the [network] and every [[advantages]] entry."""


def write_rules(run: Run, path: str | Path) -> None:
    """Write the run's rulebook, with the profile that says what its classes look like."""
    path, simulated = Path(path), run.simulated
    if simulated is None:
        raise InputError(
            f"the rules of {run.settings.agent} cannot be written out; train with --agent dynamics"
        )
    if path.suffix.lower() != ".toml":
        raise InputError(f"--out {path} must name a file that ends in .toml")
    if path.exists():
        raise InputError(f"{path} exists already; remove it, or choose another --out")
    if blocked := next((parent for parent in path.parents if parent.is_file()), None):
        raise InputError(f"{blocked} is a file, and not a folder; choose another --out")
    content = _toml_text(simulated.rulebook, run.profile).encode()
    if len(content) > MAX_BYTES:
        cause = f"the rules take over {MAX_BYTES >> 20} MiB, which --rules would refuse to read"
        raise InputError(f"{cause}; `oomdp rules --json` prints them")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)


def with_rules(run: Run, path: str | Path) -> Run:
    """Return a copy of `run` with the file's model, and with the file's profile if it has one."""
    path, profile = Path(path), run.profile
    if not path.is_file():
        raise InputError(f"--rules {path} is not a file; write one with `oomdp rules RUN --out`")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MiB, so it is not a file of rules")
    try:
        data = _lower_case(parse_toml(path.read_text(encoding="utf-8-sig")))
        if "classes" in data:
            raise ValueError("is a profile; write a file of rules with `oomdp rules RUN --out`")
        if text := convert(data.pop("learned", {}), _Learned, "learned").profile:
            profile = parse_profile(text, "learned.profile")
        if profile.game != run.profile.game:
            raise ValueError(f"is of {profile.game}; give a run of that, not of {run.profile.game}")
        model = Dynamics(profile.domain, run.config)
        model.rulebook = validated(_rulebook(data), profile.domain, profile.appearance.meters)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise InputError(" ".join(f"{path}: {error}".splitlines())) from None
    if not text:
        cause = f"{path} lacks the table [learned] that ends a whole file, so it may be cut short"
        warnings.warn(f"{cause}; using the run's profile", InputWarning, stacklevel=2)
    if model.rulebook.has_values and run.config.policy == "search":
        fix = "delete its [network] and [[advantages]]"
        raise InputError(f"{path} has values, and {run.folder} has policy search; {fix}")
    if model.rulebook.has_values and run.settings.planner is None:
        _warn_of_unused_edits(run, model.rulebook, path)
    settings = msgspec.structs.replace(run.settings, agent="dynamics")
    return replace(run, settings=settings, game=profile, model=model)


def _warn_of_unused_edits(run: Run, book: Rulebook, path: Path) -> None:
    """Name the laws that differ from the run's in a rulebook whose values decide play."""
    original = run.simulated.rulebook if run.simulated else Rulebook(format=book.format)
    edited = [
        field.encode_name
        for field in msgspec.structs.fields(book)
        if field.name not in ("format", "advantages", "network")
        and getattr(book, field.name) != getattr(original, field.name)
    ]
    if edited:
        warnings.warn(
            f"{path} differs from the run in {', '.join(edited)}, but its values choose every "
            "action; delete its [network] and [[advantages]] to plan with the laws",
            InputWarning,
            stacklevel=3,
        )


class _Learned(msgspec.Struct, forbid_unknown_fields=True):
    """The file's last table, which holds the text of the profile."""

    profile: str = ""


def _toml_text(book: Rulebook, profile: Profile) -> str:
    def table(value: object) -> str:
        data = msgspec.to_builtins(value, enc_hook=np.generic.item, order="deterministic")
        return "".join(
            f"{tomlkit.key(k).as_string()} = {_toml_value(v)}\n"
            for k, v in _without_nulls(data).items()
        )

    def comment(text: str) -> str:
        return "".join(f"# {re.sub(r'[^ -~]', '?', line)}\n" for line in text.splitlines())

    parts = [comment(_HEADER.format(game=profile.game))]
    if book.has_values:
        parts[0] = comment(_VALUES_HEADER) + parts[0]
    parts[0] += table({"format": book.format, "unexplained": book.unexplained})
    tracking = tracking_entries(book)
    for key in _LISTS:
        for entry in getattr(book, key):
            words = sentence(entry, profile.player)
            if book.has_values and key != "advantages" and entry not in tracking:
                words = f"UNUSED: {words}"
            parts.append(f"{comment(words)}[[{key}]]\n{table(entry)}")
    parts.append(f"[body]\n{table(book.body)}")
    if book.gravity:
        parts.append(f"[gravity]\n{table(book.gravity)}")
    if book.each_tick:
        parts.append(f"[each_tick]\n{table(book.each_tick)}")
    parts += [f"[[layouts]]\n{table(layout)}" for layout in book.layouts]
    if book.map:
        parts.append(f"[map]\n{table(book.map)}")
    parts += [f"[tried.{on}]\n{table(counts)}" for on, counts in book.tried.items()]
    # The grids have a table of their own, since top-level keys would have to precede the rules.
    grids = {"walls": book.walls, "ways": book.ways}
    parts += ["[cells]\n" + "".join(f"{key} = {_toml_rows(rows)}\n" for key, rows in grids.items())]
    if book.network:
        parts.append(f"[network]\n{table(book.network)}")
    text = tomlkit.string(profile.text, multiline=True, literal="'''" not in profile.text)
    return "\n".join([*parts, f"[learned]\nprofile = {text.as_string()}\n"])


def _without_nulls(value: Any) -> Any:
    """Drop None values, which TOML cannot write. They are defaults, and come last in a list."""
    if isinstance(value, dict):
        return {k: _without_nulls(v) for k, v in value.items() if v is not None}
    return (
        [_without_nulls(v) for v in value if v is not None]
        if isinstance(value, list | tuple)
        else value
    )


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    return str(tomlkit.item(value).as_string())


def _toml_rows(rows: tuple[str, ...]) -> str:
    return "[\n" + "".join(f'    "{row}",\n' for row in rows) + "]"


class _Cells(msgspec.Struct, forbid_unknown_fields=True):
    """The table that holds the rulebook's two grids."""

    walls: tuple[str, ...] = ()
    ways: tuple[str, ...] = ()


def _rulebook(data: dict[str, Any]) -> Rulebook:
    """Convert the file's tables. Each entry is tried alone first, so that an error can name it."""
    for key in _LISTS:
        kind, entries = get_args(get_type_hints(Rulebook)[key])[0], data.get(key)
        for number, entry in enumerate(entries if isinstance(entries, list) else (), 1):
            words = map(entry.get, ("on", "of", "cls")) if isinstance(entry, dict) else ()
            try:
                convert(entry, kind)
            except ValueError as error:
                raise ValueError(f"{label(key, number, *words)}: {error}") from None
    cells = convert(data.pop("cells", {}), _Cells, "cells")
    return convert(msgspec.structs.asdict(cells) | data, Rulebook)


def _lower_case(value: Any) -> Any:
    """Put keys and keywords in lower case, so that a file may spell them either way."""
    if isinstance(value, dict):
        spelt: dict[str, str] = {}
        for key in value:
            if (first := spelt.setdefault(key.lower(), key)) != key:
                raise ValueError(f"has both {first!r} and {key!r}; spell them alike, or keep one")
        # The terms of an advantage contain the names of classes.
        names = _CASE_SENSITIVE | {"when"} if "worth" in spelt else _CASE_SENSITIVE
        return {k.lower(): v if k.lower() in names else _lower_case(v) for k, v in value.items()}
    if isinstance(value, list):
        return [_lower_case(item) for item in value]
    return value.lower() if isinstance(value, str) else value

"""All that a run has learned as a TOML file, which a person can edit and `play` can use."""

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
from oomdp.dynamics.describe import sentence
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.validation import label, validated
from oomdp_lab.runs.files import MAX_BYTES, write_atomically
from oomdp_lab.runs.run import Run
from oomdp_roms import Profile, parse_profile
from oomdp_roms.fields import convert, parse_toml

_LISTS: tuple[str, ...] = "advantages", "rules", "moves", "solids", "shots", "meters", "motions"
_LISTS += "places", "primitives", "floors", "cycles", "tested"
# Under these keys are the game's own names, which may differ by case alone.
_NAMES = {"actions", "cls", "of", "meter", "ticks", "touch", "shot", "profile"}
_NAMES |= {"action", "form", "carrying", "steady", "frames", "map"}
_HEADER = """All that was learned of {game}. Edit it, and then: oomdp play RUN --rules FILE
Comments are not read. Distances are in pixels, times in ticks, and y grows downwards.
Of a trigger's rules, the first that fits holds. If none fits a tried class, nothing happens."""
_ADVANTAGES_HEADER = """Play goes by the [[advantages]] below, and no plan is made.
[[moves]] and [body] only track the player while out of sight. All other laws are UNUSED.
To make the agent plan with the laws instead, delete every [[advantages]] entry."""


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
    content = _text(simulated.rulebook, run.profile).encode()
    if len(content) > MAX_BYTES:
        cause = f"the rules take over {MAX_BYTES >> 20} MiB, which --rules would refuse to read"
        raise InputError(f"{cause}; `oomdp rules --json` prints them")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)


def with_rules(run: Run, path: str | Path) -> Run:
    """A run whose model is the file's and nothing else. It sees by the file's profile, if any."""
    path, profile = Path(path), run.profile
    if not path.is_file():
        raise InputError(f"--rules {path} is not a file; write one with `oomdp rules RUN --out`")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MiB, so it is not a file of rules")
    try:
        data = _lowered(parse_toml(path.read_text(encoding="utf-8-sig")))
        if "classes" in data:
            raise ValueError("is a profile; write a file of rules with `oomdp rules RUN --out`")
        if text := convert(data.pop("learned", {}), _Learned, "learned").profile:
            profile = parse_profile(text, "learned.profile")
        if profile.game != run.profile.game:
            raise ValueError(f"is of {profile.game}; give a run of that, not of {run.profile.game}")
        model = Dynamics(profile.domain)
        model.rulebook = validated(_rulebook(data), profile.domain, profile.appearance.meters)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise InputError(" ".join(f"{path}: {error}".splitlines())) from None
    if not text:
        cause = f"{path} lacks the table [learned] that ends a whole file, so it may be cut short"
        warnings.warn(f"{cause}; using the run's profile", InputWarning, stacklevel=2)
    if model.rulebook.advantages and run.settings.planner is None:
        _warn_of_unused_edits(run, model.rulebook, path)
    settings = msgspec.structs.replace(run.settings, agent="dynamics")
    return replace(run, settings=settings, game=profile, model=model)


def _warn_of_unused_edits(run: Run, book: Rulebook, path: Path) -> None:
    """Name the laws that differ from the run's in a rulebook whose advantages decide play."""
    original = run.simulated.rulebook if run.simulated else Rulebook(format=book.format)
    edited = [
        field.encode_name
        for field in msgspec.structs.fields(book)
        if field.name != "advantages" and getattr(book, field.name) != getattr(original, field.name)
    ]
    if edited:
        warnings.warn(
            f"{path} differs from the run in {', '.join(edited)}, but its advantages choose every "
            "action; delete its [[advantages]] to plan with the laws",
            InputWarning,
            stacklevel=3,
        )


class _Learned(msgspec.Struct, forbid_unknown_fields=True):
    profile: str = ""


def _text(book: Rulebook, profile: Profile) -> str:
    def table(value: object) -> str:
        data = msgspec.to_builtins(value, enc_hook=np.generic.item, order="deterministic")
        return "".join(
            f"{tomlkit.key(k).as_string()} = {_value(v)}\n" for k, v in _given(data).items()
        )

    def comment(text: str) -> str:
        return "".join(f"# {re.sub(r'[^ -~]', '?', line)}\n" for line in text.splitlines())

    parts = [comment(_HEADER.format(game=profile.game))]
    if book.advantages:
        parts[0] = comment(_ADVANTAGES_HEADER) + parts[0]
    parts[0] += table({"format": book.format, "unexplained": book.unexplained})
    for key in _LISTS:
        for entry in getattr(book, key):
            words = sentence(entry, profile.player)
            if book.advantages and key not in ("advantages", "moves"):
                words = f"UNUSED: {words}"
            parts.append(f"{comment(words)}[[{key}]]\n{table(entry)}")
    parts += [f"[body]\n{table(book.body)}"]
    parts += [f"[gravity]\n{table(book.gravity)}"] if book.gravity else []
    if book.each_tick:
        parts.append(f"[each_tick]\n{table(book.each_tick)}")
    parts += [f"[[layouts]]\n{table(layout)}" for layout in book.layouts]
    parts += [f"[map]\n{table(book.map)}"] if book.map else []
    parts += [f"[tried.{on}]\n{table(counts)}" for on, counts in book.tried.items()]
    # The maps have a table of their own, since top-level keys would have to precede the rules.
    maps = {"walls": book.walls, "ways": book.ways}
    parts += ["[cells]\n" + "".join(f"{key} = {_rows(rows)}\n" for key, rows in maps.items())]
    text = tomlkit.string(profile.text, multiline=True, literal="'''" not in profile.text)
    return "\n".join([*parts, f"[learned]\nprofile = {text.as_string()}\n"])


def _given(value: Any) -> Any:
    """TOML has no null, so such a value is left to its default. In a list it can only be last."""
    if isinstance(value, dict):
        return {k: _given(v) for k, v in value.items() if v is not None}
    return [_given(v) for v in value if v is not None] if isinstance(value, list | tuple) else value


def _value(value: object) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    return str(tomlkit.item(value).as_string())


def _rows(rows: tuple[str, ...]) -> str:
    return "[\n" + "".join(f'    "{row}",\n' for row in rows) + "]"


class _Cells(msgspec.Struct, forbid_unknown_fields=True):
    walls: tuple[str, ...] = ()
    ways: tuple[str, ...] = ()


def _rulebook(data: dict[str, Any]) -> Rulebook:
    """Each entry is converted alone first, so that an error can name it."""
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


def _lowered(value: Any) -> Any:
    if isinstance(value, dict):
        spelt: dict[str, str] = {}
        for key in value:
            if (first := spelt.setdefault(key.lower(), key)) != key:
                raise ValueError(f"has both {first!r} and {key!r}; spell them alike, or keep one")
        names = _NAMES | {"when"} if "worth" in spelt else _NAMES  # An advantage names classes.
        return {k.lower(): v if k.lower() in names else _lowered(v) for k, v in value.items()}
    if isinstance(value, list):
        return [_lowered(item) for item in value]
    return value.lower() if isinstance(value, str) else value

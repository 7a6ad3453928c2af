"""Writing a profile's tables as TOML, and adding to a profile without spoiling a user's edits."""

import json
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import msgspec

from oomdp_perception.appearance import Appearance, ClassSpec
from oomdp_roms.profile import FORMAT, Profile, parse_profile

WIDTH = 100
_FIRST_KEYS = "colours", "unmatched"
_GROWING_KEYS = "colours", "shapes"
_COMMENTS = {
    "flicker": "  # drawn at least once in this many frames",
    "estimate": "  # training may confirm or correct a guess",
}


def key_lines(table: msgspec.Struct) -> list[str]:
    """A `key = value` for each field that is not at its default. Shapes, being long, come last."""
    fields = msgspec.structs.fields(table)
    ordered = sorted(fields, key=lambda f: (f.name not in _FIRST_KEYS, f.name == "shapes"))
    lines = []
    for field in ordered:
        value = getattr(table, field.name)
        if value != field.default:
            lines.append(_key_line(field.name, value) + _COMMENTS.get(field.name, ""))
    return lines


def listed(key: str, items: list[str]) -> str:
    """A TOML list, on one line if that is short and else on as many as it takes."""
    line = f"{key} = [{', '.join(items)}]"
    if len(line) <= WIDTH // 2:
        return line
    per_line = max(1, (WIDTH - 4) // (max(map(len, items)) + 2))
    rows = (", ".join(items[i : i + per_line]) for i in range(0, len(items), per_line))
    return "\n".join([f"{key} = [", *(f"    {row}," for row in rows), "]"])


def grown(profile: Profile, appearance: Appearance) -> Profile:
    """`profile`, with the classes of a revised `appearance`.

    Comments and layout are kept. Raises InputError if the result is too large to be read back.
    """
    import tomlkit  # Only growth needs it.

    document = tomlkit.parse(profile.text.removeprefix("\ufeff").replace("\r\n", "\n"))
    document["format"] = FORMAT
    if profile.wait_for_landing:  # Format 1 may have left this to its default.
        document["wait_for_landing"] = True
    classes: Any = document["classes"]
    before = profile.appearance.classes
    tables = dict(classes)
    for cls, spec in appearance.classes.items():
        source = _source_of(cls, spec, before)
        if source is None:
            classes[cls] = tomlkit.parse("\n".join(key_lines(spec))).unwrap()
            continue
        _update(tables[source], before[source], spec)
        if source != cls:  # The table takes its comments with it.
            classes[cls] = copy(tables[source])
    for cls in before.keys() - appearance.classes.keys():
        del classes[cls]
    return replace(parse_profile(tomlkit.dumps(document)), terms=profile.terms)


def _source_of(cls: str, spec: ClassSpec, before: Mapping[str, ClassSpec]) -> str | None:
    """The name that a class had `before`, or None if it is new. Its usual shape never changes."""
    if cls not in before:
        return None
    alike = (name for name in (cls, *before) if before[name].shapes[:1] == spec.shapes[:1])
    return next(alike, None)


def _update(table: Any, old: ClassSpec, new: ClassSpec) -> None:
    """Rewrite the keys of a class's table that have changed. A list that has grown is extended."""
    for field in msgspec.structs.fields(new):
        key, was, value = field.name, getattr(old, field.name), getattr(new, field.name)
        if value == was:
            continue
        if value == field.default:
            del table[key]
        elif key in _GROWING_KEYS and was and value[: len(was)] == was:
            table[key].extend(value[len(was) :])
        else:
            table[key] = msgspec.to_builtins(value)


def _key_line(key: str, value: object) -> str:
    if key in _GROWING_KEYS and isinstance(value, tuple):
        return listed(key, [*map(json.dumps, value)])
    return f"{key} = {json.dumps(value)}"

"""TOML to typed values, with errors that give the field as the file writes it, and the fix."""

import json
import re
import tomllib
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from oomdp.core.errors import unknown_name

T = TypeVar("T")
_COLLECTIONS = inspect.VarTupleType, inspect.ListType, inspect.SetType, inspect.FrozenSetType


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML. A ValueError quotes the line at fault, and gives the likeliest fix."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("lists or tables are nested too deeply; flatten them") from None
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else text.rstrip().split("\n")[-1]
        line = line.strip()
        fix = "write key = value, with text and colours in straight quotes, and close each bracket"
        if re.search(r"= *(-?[\d.][\d.,%]*|True|False|TRUE|FALSE)$", line):
            fix = "write a number as 0.25, and a switch as true or false"
        if re.search("overwrite|twice|Duplicate", str(error)):
            fix = "it is given twice, so remove or rename one"
        raise ValueError(f"{error}: {line[:60]!r}; {fix}") from None


def convert(data: Any, kind: type[T], where: str = "") -> T:
    """Convert `data`, which the file has under the key `where`, to the type `kind`."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).replace("`key` in `$", "`$").partition(" - at `$")
        path = path.rstrip("`")
        expected = _type_at(inspect.type_info(kind), path)
        if error.__cause__:  # It is one of our own checks, whose messages begin with their key.
            key, _, cause = cause.partition(": ")
            path += f".{key}"
        elif unknown := re.search(r"unknown field `(.*)`", cause, re.DOTALL):
            cause = str(unknown_name("key", unknown[1], _fields(expected)))
        elif missing := re.search(r"missing required field `(.*)`", cause):
            path += f".{missing[1]}"
            cause = f"is missing; add it, as {_form(_fields(expected)[missing[1]])}"
        elif "`key` in `$" in str(error) and isinstance(expected, inspect.DictType):
            cause = f"has a wrong key; write {_form(expected.key_type)}"
        else:
            cause = f"has the wrong form; write {_form(expected)}"
        field = (where + path).lstrip(".")
        raise ValueError(f"{field}: {cause}" if field else cause) from None


def _type_at(kind: inspect.Type, path: str) -> inspect.Type:
    """Return the type that is expected at a path such as `.variants[2].body`."""
    for key in re.findall(r"\w+|\.\.\.", path):
        kind = _required(kind)
        if isinstance(kind, inspect.StructType):
            kind = kind.fields[int(key)].type if kind.array_like else _fields(kind)[key]
        elif isinstance(kind, inspect.TupleType):
            kind = kind.item_types[int(key)]
        elif isinstance(kind, _COLLECTIONS):
            kind = kind.item_type
        elif isinstance(kind, inspect.DictType):
            kind = kind.value_type
    return _required(kind)


def _required(kind: inspect.Type) -> inspect.Type:
    """Strip None from an optional type, since TOML has no null."""
    if isinstance(kind, inspect.UnionType) and kind.includes_none:
        return next(t for t in kind.types if not isinstance(t, inspect.NoneType))
    return kind


def _fields(kind: inspect.Type) -> dict[str, inspect.Type]:
    """Return the type of each key of a table, by the name that the file uses."""
    if not isinstance(kind, inspect.StructType):
        return {}
    return {field.encode_name: field.type for field in kind.fields}


def _form(kind: inspect.Type) -> str:
    """Describe how a value of this type is written."""
    match kind := _required(kind):
        case inspect.IntType() | inspect.FloatType():
            return f"{_number_form(kind)}, without quotes"
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.StrType(pattern=str(pattern)) if re.match(pattern, "#00FF00"):
            return 'a colour in quotes, as "#RRGGBB"'
        case inspect.StrType(pattern=str(pattern)):
            return f"text in quotes that matches {pattern}{_length_limit(kind, 'characters')}"
        case inspect.StrType():
            return f"text in quotes{_length_limit(kind, 'characters')}"
        case inspect.TupleType(item_types=items):
            return _fixed_list_form(items)
        case inspect.StructType(array_like=True, fields=fields):
            return f"a list in [ ] of {', '.join(field.encode_name for field in fields)}"
        case inspect.StructType(fields=fields):
            shown = [field for field in fields if field.required] or fields
            return f"a table with keys such as {' and '.join(f.encode_name for f in shown[:2])}"
        case inspect.DictType():
            return "a table"
        case inspect.LiteralType(values=values):
            return " or ".join(map(json.dumps, values))
        case _ if isinstance(kind, _COLLECTIONS):
            return f"a list in [ ]{_length_limit(kind, 'items')}, each item {_form(kind.item_type)}"
    return "true, false, a whole number or text in quotes"


def _number_form(kind: inspect.IntType | inspect.FloatType) -> str:
    form = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
    bounds = {"above": kind.gt, "from": kind.ge, "to": kind.le, "below": kind.lt}
    for word, bound in bounds.items():
        if bound is not None:
            form += f" {word} {bound:,.10g}"
    return form


def _fixed_list_form(items: tuple[inspect.Type, ...]) -> str:
    forms = [_form(item) for item in items]
    if len(set(forms)) == 1:
        return f"a list of {len(forms)} in [ ], each {forms[0]}"
    return f"a list of {len(forms)} in [ ]: {'; '.join(forms)}"


def _length_limit(kind: inspect.StrType | inspect.CollectionType, unit: str) -> str:
    if kind.max_length is None:
        return ""
    return f" of {kind.min_length or 0} to {kind.max_length:,} {unit}"

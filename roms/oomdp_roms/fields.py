"""TOML to typed values, with errors that give the field as the file writes it, and the fix."""

import re
import tomllib
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from oomdp.core.errors import unknown_name

T = TypeVar("T")
_FORMS = {
    inspect.IntType: "a whole number, without quotes",
    inspect.BoolType: "true or false, without quotes",
    inspect.StrType: "text in quotes",
    inspect.DictType: "a table",
}


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("lists or tables are nested too deeply; flatten them") from None
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = (text.split("\n")[int(at[1]) - 1] if at else text.rstrip().split("\n")[-1]).strip()
        fix = "write key = value, with text and colours in straight quotes, and close each bracket"
        if re.search(r"= *(-?[\d.][\d.,%]*|True|False|TRUE|FALSE)$", line):
            fix = "write a number as 0.25, and a switch as true or false"
        if re.search("overwrite|twice|Duplicate", str(error)):
            fix = "it is given twice, so remove or rename one"
        raise ValueError(f"{error}: {line[:60]!r}; {fix}") from None


def convert(data: Any, kind: type[T], where: str = "") -> T:
    """`data`, which the file has under the key `where`, as a `kind`."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).replace("`key` in `$", "`$").partition(" - at `$")
        path = path.rstrip("`")
        expected = _type_at(inspect.type_info(kind), path)
        if error.__cause__:  # one of our own checks, which begin with their key
            path, cause = f"{path}.{cause.partition(': ')[0]}", cause.partition(": ")[2]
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
    """The type at a path such as `.variants[2].body`."""
    for key in re.findall(r"\w+|\.\.\.", path):
        kind = _required(kind)
        if isinstance(kind, inspect.StructType):
            kind = _fields(kind)[key]
        elif isinstance(kind, inspect.TupleType):
            kind = kind.item_types[int(key)]
        elif isinstance(kind, inspect.VarTupleType):
            kind = kind.item_type
        elif isinstance(kind, inspect.DictType):
            kind = kind.value_type
    return _required(kind)


def _required(kind: inspect.Type) -> inspect.Type:
    """TOML has no null, so an optional value is written as its other type."""
    if isinstance(kind, inspect.UnionType) and kind.includes_none:
        return next(t for t in kind.types if not isinstance(t, inspect.NoneType))
    return kind


def _fields(kind: inspect.Type) -> dict[str, inspect.Type]:
    return {f.name: f.type for f in kind.fields} if isinstance(kind, inspect.StructType) else {}


def _form(kind: inspect.Type) -> str:
    match kind:
        case inspect.FloatType(ge=low, le=high) | inspect.IntType(ge=low, le=high) if high:
            whole = "whole " * isinstance(kind, inspect.IntType)
            return f"a {whole}number from {low or 0:,.0f} to {high:,.0f}, without quotes"
        case inspect.TupleType(item_types=[inspect.FloatType() as item, *rest]):
            return f"a list of {1 + len(rest)} in [ ], each {_form(item)}"
        case inspect.TupleType(item_types=items):
            return f"a list of {len(items)} whole numbers"
        case inspect.VarTupleType(item_type=item):
            return f"a list in [ ], each item {_form(item)}"
        case inspect.StructType(fields=fields):
            keys = [f.name for f in fields if f.required] or [f.name for f in fields]
            return f"a table with keys such as {' and '.join(keys[:2])}"
        case inspect.LiteralType(values=values):
            return " or ".join(f'"{value}"' for value in values)
        case inspect.UnionType():
            return "true, false, a whole number or text in quotes"
    return _FORMS[type(kind)]

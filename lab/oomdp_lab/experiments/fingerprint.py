"""A fingerprint of the code and state behind a result, which says whether it may be reused.

A hash of a pickle would not do. It names a class without its code, and differs between processes.
"""

import copyreg
import sys
from collections.abc import Iterator
from functools import cached_property, reduce
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

from oomdp_lab.experiments import sources

# A long-lived process, such as a notebook's, goes on running this code after the files are updated.
_PROJECT_AS_IMPORTED = sources.project_digest()
_ATOMS = (type(None), bool, int, float, complex, str, bytes)
_HEAP_TYPE_FLAG = 1 << 9  # Set on every class that Python code defines.
_PICKLE_PROTOCOL = 4
# Entries of a class's `__dict__` that Python keeps for itself.
_BOOKKEEPING = {
    "__annotations__",
    "__dataclass_fields__",
    "__dict__",
    "__firstlineno__",
    "__orig_bases__",
    "__parameters__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def fingerprint(subject: object) -> str:
    """A digest of `subject`'s state, of the code that it reaches, and of this project's code.

    It is the same in any process while all of those are the same.
    If some state cannot be read, as an open file's cannot, it matches no other fingerprint.
    """
    walk = _Walk()
    try:
        state = walk.digest(subject)
    except Exception:  # A user's `__reduce__` may raise anything.
        return uuid4().hex
    code = _PROJECT_AS_IMPORTED, sources.project_digest(), sources.packages_digest(walk.packages)
    return sha256(repr((state, code)).encode()).hexdigest()[:32]


class _Walk:
    """Digests a graph of objects, and collects the top-level `packages` that their code is in."""

    def __init__(self) -> None:
        self.packages: set[str] = set()
        # Each object is kept beside its digest, so that its id is not given to another.
        self._visited: dict[int, tuple[object, bytes]] = {}

    def digest(self, value: object) -> bytes:
        if type(value) in _ATOMS:
            return sha256(repr(value).encode()).digest()
        if id(value) not in self._visited:
            # This stands for the object wherever it refers back to itself.
            self._visited[id(value)] = value, f"cycle {len(self._visited)}".encode()
            parts = [self.digest(part) for part in self._parts(value)]
            if type(value) in (set, frozenset):
                parts.sort()
            digest = sha256(type(value).__name__.encode() + b"".join(parts)).digest()
            self._visited[id(value)] = value, digest
        return self._visited[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        """The objects that decide how `value` behaves."""
        if type(value) in (list, tuple, set, frozenset):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, ModuleType):
            self.packages.add(_package(value.__name__))
            return [value.__name__]
        if isinstance(value, CodeType):
            self.packages |= sources.imported_packages(value)
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
        if isinstance(value, type | FunctionType):
            return self._definition_parts(value)
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        # Caching or compiling a function does not change what it returns.
        if hasattr(type(value), "cache_info") or hasattr(type(value), "nopython_signatures"):
            return [value.__wrapped__]
        return _pickled_parts(value)

    def _definition_parts(self, value: type | FunctionType) -> list[Any]:
        """A library's class or function is known by its name, and a user's by its contents."""
        package = _package(value.__module__)
        self.packages.add(package)
        name = [value.__module__, value.__qualname__]
        if _is_importable(value) and sources.is_library(package):
            return name
        if isinstance(value, FunctionType):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = [value.__defaults__, value.__kwdefaults__]
            return [value.__code__, defaults, closure, vars(value), _globals_read(value)]
        if not value.__flags__ & _HEAP_TYPE_FLAG:
            return name
        members = {key: member for key, member in vars(value).items() if key not in _BOOKKEEPING}
        return [name, value.__bases__, members]


def _pickled_parts(value: Any) -> list[Any]:
    """What pickle would save of `value`."""
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
    if isinstance(reduced, str):  # The name of a global.
        return [type(value), getattr(value, "__module__", None), reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _globals_read(function: FunctionType) -> list[tuple[str, object]]:
    """The globals that a function names, and the attributes that it names of a user's modules."""
    blocks = sources.code_blocks(function.__code__)
    names = sorted({name for block in blocks for name in block.co_names})
    found = []
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for name in names:
            # `__file__` and the like say where the code is, and not what it does.
            if name not in namespace or name.startswith("__"):
                continue
            value = namespace[name]
            found.append((name, value))
            if _is_users_module(value) and not any(vars(value) is seen for seen in namespaces):
                namespaces.append(vars(value))
    return found


def _is_users_module(value: object) -> bool:
    return isinstance(value, ModuleType) and not sources.is_library(_package(value.__name__))


def _is_importable(value: type | FunctionType) -> bool:
    """Whether the name of a class or function leads back to it. A lambda's does not."""
    try:
        found: object = reduce(
            getattr, value.__qualname__.split("."), sys.modules[value.__module__]
        )
    except (KeyError, AttributeError):
        return False
    return found is value


def _package(module: str | None) -> str:
    """The top-level package of a module. Code that `exec` made may have no module."""
    return (module or "__main__").partition(".")[0]

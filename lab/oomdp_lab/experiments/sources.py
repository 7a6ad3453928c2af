"""Digests of source files: this project's, and those of the packages that a user's code imports."""

import dis
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

_PROJECT = ("oomdp", "oomdp_agents", "oomdp_perception", "oomdp_roms", "oomdp_lab")
_LIBRARIES = ("ale-py", "gymnasium", "numba", "numpy", "scipy")
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def project_digest() -> str:
    """A digest of this project's code and profiles, and of the versions that they run on."""
    versions = [platform.python_version(), *map(version, _LIBRARIES)]
    files = [path for package in _PROJECT for path in _files(package, (".py", ".toml"))]
    return " ".join([*versions, _digest(files)])


def packages_digest(packages: Iterable[str]) -> str:
    """A digest of these top-level packages, and of those that the user's own among them import."""
    digests: dict[str, str] = {}
    pending = list(packages)
    while pending:
        package = pending.pop()
        if package in digests or _has_no_sources_of_its_own(package):
            continue
        if is_library(package):
            digests[package] = _digest(_files(package, (".py",)))
            continue
        digests[package] = _digest(_files(package, (".py", *EXTENSION_SUFFIXES)))
        for path in _files(package, (".py",)):
            # A file that does not compile cannot be run, so its imports do not matter.
            with suppress(SyntaxError, ValueError):
                pending += imported_packages(compile(path.read_bytes(), path, "exec"))
    return repr(sorted(digests.items()))


def is_library(package: str) -> bool:
    """Whether a top-level package is Python's, this project's or installed, and not the user's."""
    if package in sys.stdlib_module_names or package in _PROJECT:
        return True
    return any(_INSTALL_FOLDERS.intersection(path.parts) for path in _locations(package))


def imported_packages(code: CodeType) -> set[str]:
    """The top-level packages that `code` imports, in its functions too."""
    return {
        instruction.argval.partition(".")[0]
        for block in code_blocks(code)
        for instruction in dis.get_instructions(block)
        if instruction.opname == "IMPORT_NAME"
    }


def code_blocks(code: CodeType) -> Iterator[CodeType]:
    """`code`, and every function, class and comprehension that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_blocks(constant)


def _has_no_sources_of_its_own(package: str) -> bool:
    """True for what `project_digest` covers, and for a name that cannot be imported."""
    return package in sys.stdlib_module_names or package in _PROJECT or not _locations(package)


def _locations(package: str) -> list[Path]:
    """The folders of a top-level package, or the file of a module. Nothing is imported."""
    # A script is left out, so that editing its `seeds=` does not discard the finished seeds.
    if package == "__main__":
        return []
    try:
        spec = find_spec(package)
    except ValueError:  # The module was made in memory.
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec.origin else []


def _files(package: str, suffixes: tuple[str, ...]) -> list[Path]:
    paths = [path for place in _locations(package) for path in (place, *sorted(place.rglob("*")))]
    # Editors and Jupyter keep hidden copies beside the files that they have open.
    return [
        path
        for path in paths
        if path.name.endswith(suffixes)
        and path.is_file()
        and not path.name.startswith(".")
        and path.parent.name != ".ipynb_checkpoints"
    ]


def _digest(files: Iterable[Path]) -> str:
    digest = sha256()
    for path in files:
        digest.update(path.name.encode() + sha256(path.read_bytes()).digest())
    return digest.hexdigest()

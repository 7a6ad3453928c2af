"""Results of seeded play, kept on disk so that each is made once for all processes."""

import os
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import ale_py
import cv2
import numpy as np

import oomdp_perception
from oomdp.core.errors import InputWarning

FOLDER_VARIABLE = "OOMDP_CACHE_DIR"
_LOCK_WAIT_SECONDS = 300


def cached(name: str, key: object, make: Callable[[], str]) -> str:
    """The text that `make` gives, which must depend only on `repr(key)` and the installed code.

    Of processes that ask at once, one makes it and the others wait. A damaged entry is made
    again, and a cache that cannot be written costs only time and a warning.
    """
    from filelock import FileLock  # It imports asyncio, which is slow.

    path = folder() / f"{name}-{_digest(repr((key, code_digest())).encode())[:20]}.txt"
    if (text := _read(path)) is not None:
        return text
    with ExitStack() as stack:
        # Without the lock, each process makes the same text for itself.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=_LOCK_WAIT_SECONDS))
        if (text := _read(path)) is None:
            text = make()
            _write(path, text)
    return text


def folder() -> Path:
    """Where the cache is. It may not exist yet."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "oomdp-atari")
    # Path.expanduser raises for a user with no home, as in some containers.
    return Path(os.path.expanduser(os.environ.get(FOLDER_VARIABLE) or usual))  # noqa: PTH111


@cache
def code_digest() -> str:
    """A digest of the source and the libraries that decide what is seen in play."""
    packages = Path(oomdp_perception.__file__).parent, Path(__file__).parent
    sources = [path.read_bytes() for p in packages for path in sorted(p.rglob("*.py"))]
    versions = ale_py.__version__, cv2.__version__, np.__version__
    return _digest(b"\0".join([*sources, repr(versions).encode()]))


def _read(path: Path) -> str | None:
    """The entry, unless it is missing or its first line is not the digest of the rest."""
    try:
        digest, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content.decode() if digest == _digest(content).encode() else None


def _write(path: Path, text: str) -> None:
    try:
        path.write_bytes(f"{_digest(text.encode())}\n{text}".encode())
    except OSError as error:
        fix = f"set {FOLDER_VARIABLE} to a folder that can be, so that envs start sooner"
        message = f"the cache {path.parent} cannot be written ({error.strerror}); {fix}"
        warnings.warn(message, InputWarning, stacklevel=2)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()

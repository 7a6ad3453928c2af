"""Atomic writes, checked reads, and the lock that gives a folder one writer."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from oomdp import InputError

MAX_BYTES = 256 << 20
CHECKPOINT_STAGING = ".checkpoint.part"
_LOCK = ".lock"
T = TypeVar("T")


class Versioned(msgspec.Struct):
    """A stored file that begins with the version of its format."""

    format: int


def write_atomically(path: Path, content: bytes | Path) -> None:
    """Write bytes, or a copy of another file, to `path`. On failure, `path` is unchanged."""
    draft = path.with_name(f".{path.name[-200:]}.part")
    try:
        with draft.open("wb") as file:
            if isinstance(content, Path):
                with content.open("rb") as source:
                    shutil.copyfileobj(source, file)
            else:
                file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Create `folder` if need be, and lock it against other processes for the block.

    The operating system frees the lock when a process dies.
    If the block raises InputError before it has written anything, the new folder is removed.
    """
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder} is being written by another process; wait for it, or choose another --out"
        ) from None
    try:
        yield
    except InputError:
        if created and is_vacant(folder):
            # Windows refuses to remove a file that is locked.
            lock.release()
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                for path in created:
                    path.rmdir()
        raise
    finally:
        lock.release()


@contextmanager
def resumable(folder: Path, name: str = "") -> Iterator[None]:
    """If the block fails to write to a run's `folder`, say in the error how to go on."""
    try:
        yield
    except OSError as error:
        quoted = shlex.quote(str(folder))
        fix = f"make room, and --resume --out {quoted} goes on from the last checkpoint"
        path = error.filename or str(folder / name)
        raise OSError(error.errno, f"{error.strerror}; {fix}", path) from None


def is_vacant(folder: Path) -> bool:
    """Return whether results can be written to `folder` without overwriting anything."""
    if not folder.is_dir():
        return not folder.exists()
    leftovers = (_LOCK, CHECKPOINT_STAGING, ".run.json.part", ".experiment.json.part")
    return all(path.name in leftovers for path in folder.iterdir())


def read_json(path: Path, kind: type[T], newest: int | None = None) -> T:
    """Decode a JSON file as `kind`. Raise InputError if its format is above `newest`."""
    content = read_bytes(path)
    try:
        data = json.loads(content)
        if newest is None or (found := msgspec.convert(data, Versioned).format) <= newest:
            return msgspec.convert(data, kind)
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None
    raise InputError(f"{path} has format {found}, from a newer version; upgrade oomdp-atari")


def read_bytes(path: Path) -> bytes:
    """Read a file of at most `MAX_BYTES`, without the byte order mark that an editor may add."""
    if not path.is_file():
        raise damaged(path, "it is missing")
    if path.stat().st_size > MAX_BYTES:
        raise damaged(path, f"it is over {MAX_BYTES >> 20} MiB")
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf")


def damaged(path: Path, cause: object) -> InputError:
    """Return the error for a stored file that cannot be read."""
    return InputError(f"{path} is damaged ({cause}); restore it, or start afresh in another folder")

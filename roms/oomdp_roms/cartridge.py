"""Finding a ROM and checking it, before ALE sees it: ALE exits or crashes on a bad file."""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path

from ale_py import ALEInterface, roms

from oomdp import InputError
from oomdp.core.errors import unknown_name

# The largest cartridge that ALE supports has 32 KiB.
MAX_BYTES = 1 << 20
USER_FOLDER = Path("roms")
_BUNDLED = Path(str(files(roms)))


def canonical(name: str) -> str:
    """One spelling for `MsPacman`, `ms_pacman` and `ALE/MsPacman-v5`."""
    bare = re.sub(r"^ale/|(noframeskip|deterministic)?-v\d+$", "", name.strip().lower())
    return re.sub(r"[^a-z0-9]", "", bare)


def all_games() -> list[str]:
    """ALE's id for every game that it lists, with those for several players."""
    return sorted(roms.get_all_rom_ids())


def find_cartridge(name: str, also: Iterable[str] = ()) -> str:
    """ALE's id for a game, from its name in any usual spelling. An error may suggest `also`."""
    for game in all_games():
        if canonical(game) == canonical(name):
            return game
    raise unknown_name("game", name, {*all_games(), *also})


def roms_at_hand() -> dict[str, Path]:
    """ROMs that ALE can play, by game: those in ale-py (or `ALE_ROMS_DIR`), then `./roms`."""
    folder = Path(os.environ.get("ALE_ROMS_DIR") or _BUNDLED)
    found: dict[str, Path] = {}
    for path in (*sorted(folder.glob("*")), *sorted(USER_FOLDER.glob("*"))):
        if path.is_file() and 0 < path.stat().st_size <= MAX_BYTES and (game := _game_of(path)):
            found.setdefault(game, path)
    return found


def read_rom(game: str, path: Path | None = None) -> bytes:
    """The checked bytes of `game`'s ROM, from `path` under any name, or from wherever it is."""
    # ale-py holds some for its multi-agent fork, and exits if it is asked to load one.
    if (own := _BUNDLED / f"{game}.bin").is_file() and _game_of(own) is None:
        raise InputError(f"{game} needs two players or more; choose another game")
    if path is None:
        path = roms_at_hand().get(game)
        if path is None:
            raise InputError(f"no ROM of {game} found; pass --rom FILE, or unset ALE_ROMS_DIR")
    fix = f"pass a dump of {game}, or leave out --rom to use the one in ale-py"
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise InputError(f"ROM {path} {cause}; {fix}")
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        raise InputError(f"ROM {path} is a zip archive; unzip it and pass the file inside")
    if not 0 < size <= MAX_BYTES:
        raise InputError(f"ROM {path} is {'too large for a cartridge' if size else 'empty'}; {fix}")
    content, found = path.read_bytes(), _game_of(path)
    if found is None:
        raise InputError(f"ROM {path} ({size} bytes) is cut short, damaged or unsupported; {fix}")
    if found != game:
        raise InputError(f"ROM {path} is {found}, not {game}; {fix}")
    return content


@contextmanager
def temporary_rom(content: bytes, name: str) -> Iterator[Path]:
    """A file called `name` that holds a ROM until the block ends, since ALE reads only files."""
    parent = tempfile.gettempdir()
    with ExitStack() as stack:
        try:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), name)
            path.write_bytes(content)
        except OSError as error:
            cause = f"the temporary folder cannot be written ({error.strerror})"
            raise OSError(error.errno, f"{cause}; make room there, or set TMPDIR", parent) from None
        yield path


def _game_of(path: Path) -> str | None:
    """The game whose checksum the file has, or None."""
    if not os.access(path, os.R_OK):
        return None
    if game := ALEInterface.isSupportedROM(path):
        return game
    # ALE goes by the file's name too, and rejects a good ROM that is named after another game.
    with temporary_rom(path.read_bytes(), "rom") as copy:
        return ALEInterface.isSupportedROM(copy)

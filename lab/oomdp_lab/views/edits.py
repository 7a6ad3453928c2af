"""The file in which the debugger keeps a profile as it is edited."""

from pathlib import Path

from oomdp import InputError
from oomdp_lab.runs.files import write_atomically
from oomdp_roms import Profile, load_profile


class ProfileFile:
    """`path` always holds a valid profile. Invalid text is kept in a file beside it.

    That file counts only while `path` exists, so deleting the profile starts afresh.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._unfinished = path, path.with_name(f"{path.name}.unfinished")
        self._last_content = self._content()

    def profile(self, game: str) -> Profile | None:
        """Return the saved profile, if any. Raise InputError if it is another game's."""
        saved = load_profile(self.path) if self.path.exists() else None
        if saved and saved.game != game:
            raise InputError(f"{self.path} is of {saved.game}, not {game}; give another as edits")
        return saved

    def unfinished(self) -> str | None:
        """Return the last text if it was invalid, and the profile is still as it was then."""
        if not (self._unfinished.is_file() and self.path.is_file()):
            return None
        if self.path.stat().st_mtime > self._unfinished.stat().st_mtime:
            return None
        return self._unfinished.read_text(encoding="utf-8", errors="replace")

    def save(self, text: str, last_valid: str) -> None:
        """Save `text`, which is valid if it is the `last_valid` one.

        Raise InputError on failure, or if another program changed the file.
        """
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self._content() != self._last_content:
                write_atomically(spare := Path(f"{self.path}.conflict"), text.encode())
                fix = f"run the cell again to load it; your text is kept in {spare}"
                raise InputError(f"{self.path} was changed elsewhere, and is left as it is; {fix}")
            if self._last_content is None or text == last_valid:
                write_atomically(self.path, last_valid.encode())
                self._last_content = last_valid.encode()
            if text == last_valid:
                self._unfinished.unlink(missing_ok=True)
            else:
                write_atomically(self._unfinished, text.encode())
        except OSError as error:
            fix = "copy your text, and give another path as edits"
            raise InputError(f"{self.path} cannot be written ({error.strerror}); {fix}") from None

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

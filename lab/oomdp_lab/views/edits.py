"""The file in which the debugger keeps a profile as it is edited."""

from pathlib import Path

from oomdp import InputError
from oomdp_lab.runs.files import write_atomically
from oomdp_roms import Profile, load_profile


class ProfileFile:
    """`path` always holds a sound profile. Text with a mistake in it waits in a file beside it."""

    def __init__(self, path: Path) -> None:
        self.path, self._unfinished = path, path.with_name(f"{path.name}.unfinished")
        self._seen = self._content()

    def profile(self, game: str) -> Profile | None:
        """What was saved, if anything was. Another game's profile is refused."""
        saved = load_profile(self.path) if self.path.exists() else None
        if saved and saved.game != game:
            raise InputError(f"{self.path} is of {saved.game}, not {game}; give another as edits")
        return saved

    def unfinished(self) -> str | None:
        """The last text, if it had a mistake and the profile has not been changed since."""
        if not self._unfinished.is_file():
            return None
        if self.path.exists() and self.path.stat().st_mtime > self._unfinished.stat().st_mtime:
            return None
        return self._unfinished.read_text(encoding="utf-8", errors="replace")

    def save(self, text: str, *, sound: bool) -> None:
        """Raises InputError if it cannot, or if that would undo a change made elsewhere."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self._content() != self._seen:
                write_atomically(spare := Path(f"{self.path}.conflict"), text.encode())
                fix = f"run the cell again to load it; your text is kept in {spare}"
                raise InputError(f"{self.path} was changed elsewhere, and is left as it is; {fix}")
            write_atomically(self._unfinished, text.encode())
            if sound:
                self._unfinished.replace(self.path)
                self._seen = text.encode()
        except OSError as error:
            fix = "copy your text, and give another path as edits"
            raise InputError(f"{self.path} cannot be written ({error.strerror}); {fix}") from None

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

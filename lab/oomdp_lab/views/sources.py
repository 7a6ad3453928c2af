"""Finding the frames and the profile that the debugger opens for a name or a path."""

from pathlib import Path

from oomdp import InputError, State
from oomdp_lab.runs.loading import load_run
from oomdp_lab.runs.run import Run, holds_run
from oomdp_lab.runs.settings import check_range
from oomdp_lab.views.edits import ProfileFile
from oomdp_lab.views.footage import MAX_RECORDED, record, replay
from oomdp_lab.views.pictures import Frame
from oomdp_perception import Appearance, read_frame
from oomdp_perception.screenshots.decoding import Source, decode, files_in, frames_in
from oomdp_roms import Profile, load_profile
from oomdp_roms.cartridge import canonical, roms_at_hand
from oomdp_roms.defaults import profile_of
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import shipped_profiles

_EDITS = Path("profiles")


def open_source(
    source: str | Path | Profile | Run,
    game: str | Path | Profile | None,
    ticks: int,
    seed: int,
    episode: int,
    start: int,
    edits: str | Path | None,
) -> tuple[list[Frame], Profile, ProfileFile]:
    """Return the frames, the profile with its saved edits, and the file of those edits.

    The arguments are those of `oomdp_lab.notebook.debug`.
    """
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if holds_run(path):
            source = load_run(path)
        elif path.suffix.lower() not in ("", ".toml") or (path.is_dir() and game is not None):
            if game is None:
                raise InputError(f'{path} is taken for a screenshot; name its game, as game="pong"')
            original, profile, file = _profiles(game, edits)
            return _screenshots(path, original.appearance), profile, file
        elif path.is_dir() and not _names_game(path):
            fix = 'if it holds screenshots, name their game, as game="pong"'
            raise InputError(f"{path} is a folder with no run.json; {fix}")
    if isinstance(source, Run):
        default = _EDITS / f"{source.profile.game}-run-{source.folder.resolve().name}.toml"
        _, profile, file = _profiles(source.profile, edits or default)
        return replay(source, episode, start, ticks), profile, file
    _, profile, file = _profiles(source, edits)
    return record(profile, ticks, seed), profile, file


def _names_game(path: Path) -> bool:
    return len(path.parts) == 1 and canonical(str(path)) in map(canonical, roms_at_hand())


def _profiles(
    game: str | Path | Profile, edits: str | Path | None
) -> tuple[Profile, Profile, ProfileFile]:
    """Return the profile that `game` names, the same with its saved edits, and their file."""
    if not isinstance(game, Profile) and Path(game).suffix:
        game = Path(game).expanduser()
        edits = edits or game
    original = profile_of(game, ConsoleOptions())
    shipped = original.game in shipped_profiles() and original == load_profile(original.game)
    default = _EDITS / f"{original.game}{'' if shipped else '-draft'}.toml"
    file = ProfileFile(Path(edits or default).expanduser())
    return original, file.profile(original.game) or original, file


def _screenshots(path: Path, appearance: Appearance) -> list[Frame]:
    try:
        files = files_in(path) if path.is_dir() else [path]
        shots = [(file, shot) for file in files for shot in frames_in(file)]
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    check_range("the number of screenshots", len(shots), 1, MAX_RECORDED)
    return [_screenshot(shot, str(file), appearance) for file, shot in shots]


def _screenshot(shot: Source, name: str, appearance: Appearance) -> Frame:
    """Read a screenshot. One of the native size is kept even if the profile refuses it.

    The fault may lie with the profile, which the user has opened the debugger to correct.
    """
    try:
        return Frame(read_frame(shot, appearance, name=name), State(()), [name], alone=True)
    except InputError as refusal:
        try:
            rgb = decode(shot).pixels
        except InputError:
            raise refusal from None
        if rgb.shape[:2] != (appearance.screen.height, appearance.screen.width):
            raise
        return Frame(rgb, State(()), [name, f"It is shown as it is, though {refusal}"], alone=True)

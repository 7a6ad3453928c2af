"""The debugger opens what it is given, shows what the agent saw, and loses no edit."""

from dataclasses import replace
from pathlib import Path

import msgspec
import PIL.Image
import pytest

from oomdp import InputError
from oomdp_lab import train
from oomdp_lab.notebook import DetectionDebugger, Inspection, debug, record
from oomdp_lab.views.debugger import SCALE
from oomdp_lab.views.sight import SeenFrames
from oomdp_perception.overlay import AXES_MARGIN_PIXELS
from oomdp_roms import discover, load_profile, parse_profile

PITFALL = load_profile("pitfall")
LOG = '[classes.log]\ncolours = ["#69690F"]\nrows = [118, 132]'


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def frames():
    return record(PITFALL, ticks=5)


def seen(debugger):
    sight = SeenFrames(debugger.frames, debugger.profile)
    return [sight.state(i) for i in range(len(debugger.frames))]


def test_it_sees_what_the_agent_saw_through_flicker():
    debugger = debug("MsPacman", ticks=200)
    for state, frame in zip(seen(debugger), debugger.frames):
        assert (state, state.velocities) == (frame.state, frame.state.velocities)
    debugger.frame.value = 199
    assert "as recorded" in debugger.terms.value and debugger.notes.value.count("<tr>") < 12


def test_a_draft_is_seen_with_its_terrain_and_explained():
    debugger = debug(discover("boxing", frames=1_200).profile, ticks=20)
    for state, frame in zip(seen(debugger), debugger.frames):
        assert (state, state.terrain) == (frame.state, frame.state.terrain)
    for view in debugger.show.options:
        debugger.show.value = view
        assert debugger.picture.png.startswith(b"\x89PNG")
    debugger.text.value = debugger.text.value.replace(
        "[classes.player]", "[classes.player]\nrows = [0, 9]\n"
    )
    assert "outside its rows [0, 9]" in debugger.notes.value
    assert "-1 player" in debugger.terms.value
    assert [path.name for path in Path("profiles").iterdir()] == ["boxing-draft.toml"]


def test_a_run_is_replayed(first_screen):
    sticky = train("pong", frames=4_400, sticky=0.25, seed=3, out="sticky")
    for run, episode in ((first_screen, 1), (first_screen, -1), (sticky, 0)):
        debugger = debug(run.folder, episode=episode)
        assert seen(debugger) == [frame.state for frame in debugger.frames]
    assert (debug(sticky, start=50).frames[0].rgb == debugger.frames[50].rgb).all()
    with pytest.raises(InputError, match="episode is 7; give 0 to 0"):
        debug(sticky, episode=7)
    with pytest.raises(InputError, match="cannot be replayed"):
        debug(replace(sticky, settings=msgspec.structs.replace(sticky.settings, env="mine:Id")))


def test_an_episode_that_began_with_no_seed_is_replayed():
    short = parse_profile(
        load_profile("breakout").text.replace("[macros]", "frame_limit = 160\n[macros]")
    )
    run = train(short, frames=short.discovery_frames + 1_100, sticky=0.25, out="short")
    unseeded = [number for number, episode in enumerate(run.episodes) if episode.follows_on]
    assert unseeded
    for number in unseeded:
        debugger = debug(run, episode=number)
        assert seen(debugger) == [frame.state for frame in debugger.frames]


def test_deleting_the_profile_starts_afresh_after_a_typo():
    debugger = debug("pitfall", ticks=1)
    debugger.text.value += "oops"
    assert debugger.problem.value and not debugger.saved.value
    Path("profiles/pitfall.toml").unlink()
    again = debug("pitfall", ticks=1)
    assert again.text.value == PITFALL.text and str(Path.cwd()) in again.saved.value


def test_a_class_that_is_off_screen_is_not_sought_in_another_object(frames):
    rgb, log = frames[0].rgb.copy(), frames[0].state.first("log")
    rgb[log.y : log.y + log.h, log.x : log.x + log.w] = 0
    _, reason, *_ = Inspection(rgb, PITFALL.appearance).diagnosis("log")
    assert "may be off screen" in reason


def test_a_screenshot_is_opened_and_clicked(frames):
    PIL.Image.fromarray(frames[0].rgb.repeat(2, 0).repeat(4, 1)).save("shot.png")
    debugger = debug("shot.png", "pitfall")
    assert debugger.state.first("harry") == frames[0].state.first("harry")
    x, y = (m + at * n for m, at, n in zip(AXES_MARGIN_PIXELS, (79, 152), SCALE))
    debugger.picture._handle_custom_msg({"x": x, "y": y}, [])
    assert "(79, 152)" in debugger.notes.value and "ladder: claimed" in debugger.notes.value
    with pytest.raises(InputError, match="name its game"):
        debug("shot.png")
    Path("shots").mkdir()
    with pytest.raises(InputError, match="name their game"):
        debug("shots")
    with pytest.raises(InputError, match=r"absent\.png"):
        debug("absent.png", "pitfall")


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("#69690F", "#69691F", ["no pixel has its colour #69691F", "first): #69690F"]),
        ("[118, 132]", "[20, 30]", ["outside its rows [20, 30]"]),
        ("rows", "columns = [10, 12]\nrows", ["outside its columns [10, 12]"]),
    ],
)
def test_a_missing_class_is_explained_unasked(frames, right, wrong, words):
    debugger = DetectionDebugger(frames, PITFALL)
    debugger.cls.value = "log"
    debugger.text.value = PITFALL.text.replace(LOG, LOG.replace(right, wrong))
    assert all(word in debugger.notes.value for word in ["none found", *words])


def test_edits_outlive_the_debugger_and_keep_to_their_game():
    debugger = debug("pitfall", ticks=1)
    debugger.text.value = edited = PITFALL.text.replace("classes.log", "classes.barrel")
    debugger.text.value = broken = edited + "oops"
    again = debug("Pitfall", ticks=1)
    assert (again.profile.text, again.text.value) == (edited, broken) and again.problem.value
    assert debug("pong", ticks=1).profile == load_profile("pong")
    with pytest.raises(InputError, match="is of pitfall, not pong"):
        debug("pong", edits="profiles/pitfall.toml")


def test_a_change_made_elsewhere_is_not_overwritten():
    (path := Path("mine.toml")).write_text(PITFALL.text)
    debugger = debug(path, ticks=1)
    debugger.text.value += "# one\n"
    assert path.read_text().endswith("# one\n")
    path.write_text(theirs := PITFALL.text + "# theirs\n")
    debugger.text.value += "# two\n"
    assert path.read_text() == theirs and "changed elsewhere" in debugger.problem.value
    assert debug(path, ticks=1).text.value == theirs
    assert Path("mine.toml.conflict").read_text().endswith("# two\n")


def test_a_tick_that_the_games_end_cuts_short_is_seen_as_the_agent_saw_it():
    frames = record("ms_pacman", ticks=700)
    sight = SeenFrames(frames, load_profile("ms_pacman"))
    cut_short = [number for number, frame in enumerate(frames) if frame.unplayed]
    assert cut_short and all(sight.state(number) == frames[number].state for number in cut_short)
    assert len(frames[cut_short[0]].latest(4)) == 4 - frames[cut_short[0]].unplayed

"""The notebooks run, and what they are built from answers truly."""

import nbclient
import nbformat
import pytest

from oomdp import Obj, State
from oomdp_lab.notebook import DetectionDebugger, Inspection, knowledge, planned, record
from oomdp_roms import load_profile
from places import ROOT

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
PROFILE = load_profile("pitfall")


@pytest.fixture(scope="module")
def frames():
    return record(PROFILE, ticks=30)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_a_picture(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.source.startswith("GAME ="):
            cell.source = 'GAME, TRAINING_FRAMES, PLAY_FRAMES = "boxing", 200, 100'
        cell.source = cell.source.replace("discover(GAME)", "discover(GAME, frames=2_000)")
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert "Episode(" not in str(outputs)
    assert ('game = "boxing"' in str(outputs)) == path.stem.startswith("3")


def test_a_pixel_is_explained(frames):
    inspection = Inspection(frames[0].rgb, PROFILE.appearance)
    assert inspection.why(79, 152)[1:] == ["ladder: claimed"]
    assert inspection.why(40, 140) == [
        "(40, 140) is #86861D",
        "ladder: outside its rows [148, 177]",
    ]
    assert inspection.why(45, 90)[1:] == ["no class lists that colour"]


def test_editing_the_profile_shows_at_once_and_a_mistake_loses_nothing(frames):
    debugger = DetectionDebugger(frames, PROFILE)
    debugger.frame.value, debugger.cls.value = 3, "log"
    assert "below min_size [1, 20]" not in debugger.notes.value
    debugger.text.value = edited = PROFILE.text.replace("min_size = [1, 5]", "min_size = [1, 20]")
    assert "below min_size [1, 20]" in debugger.notes.value
    debugger.text.value = edited.replace("gap =", "gapp =")
    assert "gapp" in debugger.problem.value and debugger.profile.text == edited


def test_the_plan_and_the_unknown(first_screen):
    start = planned(first_screen)
    assert start.path[-1][0] > 148 and len({y for _, y in start.path}) > 4
    shown = knowledge(first_screen.model, start.state, [56, 124])
    assert "158 (-100)" in shown and 'italic">unknown (guess: ' in shown
    assert "JumpRight" in " ".join(start.caption)


def test_names_stay_text_in_html():
    assert "&lt;b&gt;" in State.of([Obj("<b>", 0, 0, 0)])._repr_html_()

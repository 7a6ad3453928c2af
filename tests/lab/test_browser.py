"""The report and the notebooks' editor, in the system's Chromium and with real keys."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from oomdp_lab import load_run, train
from oomdp_lab.runs.losses import Loss
from oomdp_lab.views.atlas import Prize
from oomdp_lab.views.report import write_report

pytestmark = pytest.mark.slow
WIDTHS = 1280, 390
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SECONDS = 120


@pytest.fixture(scope="module")
def browser():
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    assert path, "install Chromium, or name it in the variable CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A platformer, a steered game and a game of values."""
    folder = tmp_path_factory.mktemp("reports")
    pitfall = load_run(shutil.copytree(load_run("pitfall").folder, folder / "pitfall"))
    # The shipped model is older than the recording of prizes, and of deaths' rooms.
    pitfall.atlas.prizes.append(Prize((6, 0), 124, 115, 4_000))
    death = Loss(9, 50, 104, room="110 0", frame=900, cause="harry touches snake")
    pitfall.episodes[-1] = replace(pitfall.episodes[-1], deaths=(death,))
    write_report(pitfall)
    return {
        "pitfall": pitfall,
        "pong": train("pong", frames=7_000, out=folder / "my pong"),
        "freeway": train("freeway", frames=7_000, policy="values", out=folder / "freeway"),
    }


def opened(browser, run, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((run.folder / "report.html").as_uri())
    return page


@pytest.mark.parametrize("width", WIDTHS)
def test_a_report_fits_the_window_opens_with_its_verdict_and_has_no_dead_link(browser, runs, width):
    for run in runs.values():
        page = opened(browser, run, width)
        expect(page.locator("#verdict")).to_be_in_viewport()
        expect(page.get_by_text("This run plays by")).to_be_in_viewport()
        page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        dead = "all => all.map(a => a.getAttribute('href')).filter(h => !document.getElementById(h.slice(1)))"  # noqa: E501
        assert page.eval_on_selector_all("a[href]", dead) == []
        assert page.locator("nav a").count() == page.locator("h2").count()
        page.close()


def test_where_pongs_points_were_lost_is_found_by_keyboard(browser, runs):
    page = opened(browser, runs["pong"], 390)
    page.get_by_role("link", name="Where points were lost").focus()
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="ball leaves at the right").first).to_be_in_viewport()
    expect(page.locator(".lead-up").first).to_contain_text("Episode")


def test_a_game_of_values_says_how_it_decides(browser, runs):
    page = opened(browser, runs["freeway"], 1280)
    page.get_by_role("link", name="See how").click()
    expect(page.get_by_text("A small neural network turns them")).to_be_in_viewport()
    expect(page.locator("dfn", has_text="Usual reward")).to_be_in_viewport()


def test_a_death_is_found_on_the_enlarged_map_of_a_phone(browser, runs):
    page = opened(browser, runs["pitfall"], 390)
    rooms = page.locator(".map figure")
    assert rooms.first.locator("figcaption").bounding_box()["height"] >= 11
    assert page.locator(".map b").all_inner_texts().count("start") == 1
    assert page.locator(".map .tunnel").count() and page.locator(".map .prize").count()
    small = rooms.first.bounding_box()["width"]
    page.get_by_label("Enlarge the map").focus()
    page.keyboard.press("Space")
    assert rooms.first.bounding_box()["width"] > 4 * small
    page.locator(".map .deadly a[href]").last.click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(":target")).to_contain_text("harry")


def test_each_printed_command_works_as_typed(browser, runs, oomdp):
    commands = opened(browser, runs["pong"], 1280).locator("pre").all_inner_texts()
    assert len(commands) == 5
    for command in commands:
        program, *words = shlex.split(command)
        short = ["--frames", "100"] if words[0] in ("play", "check") else []
        assert (program, oomdp(*words, *short).status) == ("oomdp", 0), command


@pytest.fixture
def jupyter(tmp_path):
    """The address of a notebook that opens the debugger, on a server of this test's own."""
    code = 'from oomdp_lab.notebook import debug\ndebug("pitfall", ticks=2)'
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "debug.ipynb")
    homes = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--LabApp.news_url=None"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | homes) as server:
        try:
            eventually(lambda: list(tmp_path.glob("RUNTIME/jpserver-*-open.html")))
            info = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())
            yield f"{info['url']}lab/tree/debug.ipynb?token={info['token']}"
        finally:
            server.terminate()


def eventually(holds):
    deadline = time.monotonic() + SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_profiles_editor_takes_new_lines_and_undoes_its_own_text(browser, jupyter, tmp_path):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(1000 * SECONDS)
    page.goto(jupyter)
    page.get_by_text("| Idle").wait_for()
    cell = page.locator(".jp-CodeCell .cm-content").first
    cell.click()
    page.keyboard.press("Control+End")
    page.keyboard.type("  # typed in the cell")
    page.keyboard.press("Shift+Enter")
    editor, saved = page.get_by_label("The profile"), Path(tmp_path, "profiles/pitfall.toml")
    editor.click()
    page.keyboard.press("Control+End")
    for key in ("#", "Enter", "#", "a"):
        page.keyboard.press(key)
    eventually(lambda: saved.exists() and saved.read_text().endswith("\n#\n#a"))
    expect(page.get_by_text(f"is saved in {saved}")).to_be_visible()

    page.keyboard.press("Enter")
    page.keyboard.type("oops")
    page.get_by_text("the last valid profile is used").wait_for()
    expect(page.get_by_text("is saved in")).to_have_count(0)
    page.keyboard.press("Control+z")
    assert not editor.input_value().endswith("oops")
    expect(cell).to_contain_text("# typed in the cell")

"""The docs' examples run as they stand, their links lead somewhere, and their figures are true."""

import re
import subprocess
import sys

import PIL.Image
import pytest

import figures
from oomdp_roms.console import Emulator
from places import ROOT

# An example, the file that the text before it says to save it as, and the output shown after it.
EXAMPLE = re.compile(
    r"(?:Save this as `(?P<file>[\w.]+)`[^`]*)?"
    r"```python\n(?P<code>.*?)```\s*"
    r"(?:[^`#]*```text\n(?P<output>.*?)```)?",
    re.DOTALL,
)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SLOW_PAGES = {"changing.md"}
# What a page leaves to its reader to supply.
PREAMBLES = {
    "perception.md": "from oomdp_roms.console import Emulator\nrgb = Emulator('breakout').screen()"
}


def pages_with_examples():
    for page in PAGES:
        if "```python" in page.read_text(encoding="utf-8"):
            marks = [pytest.mark.slow] if page.name in SLOW_PAGES else []
            yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(pages_with_examples()))
def test_a_pages_examples_run_in_order_and_print_what_it_shows(page, tmp_path):
    screen = PIL.Image.fromarray(Emulator("pitfall").screen())
    screen.resize((640, 840), PIL.Image.Resampling.NEAREST).save(tmp_path / "shot.jpg", quality=95)
    examples = list(EXAMPLE.finditer(page.read_text(encoding="utf-8")))
    program = [PREAMBLES.get(page.name, "")]
    for example in examples:
        if example["file"]:
            (tmp_path / example["file"]).write_text(example["code"], encoding="utf-8")
        else:
            program.append(example["code"])
    command = [sys.executable, "-c", "\n".join(program)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for example in examples:
        assert (example["output"] or "") in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_figures_are_those_of_the_benchmarks_results(page):
    text = page.read_text(encoding="utf-8")
    assert figures.updated(text) == text, "run: python benchmarks/figures.py"


def test_every_result_is_shown_once():
    texts = (page.read_text(encoding="utf-8") for page in PAGES)
    shown = [block["name"] for text in texts for block in figures.BLOCK.finditer(text)]
    kept = [path.stem for path in figures.RESULTS.glob("*.json")]
    assert sorted(shown) == sorted([*kept, *figures.DERIVED])


def test_a_benchmark_replaces_its_result_only_if_it_finishes(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "RESULTS", tmp_path)
    monkeypatch.setattr(figures, "current_commit", lambda: "abc1234")
    monkeypatch.setattr(sys, "argv", ["benchmarks/dice.py", "--seed", "200"])
    for pips in (1, 6):
        with figures.recording("dice"):
            print(*figures.table(["pips"], [[pips]]), sep="\n")
    with pytest.raises(KeyboardInterrupt), figures.recording("dice"):
        raise KeyboardInterrupt
    page = figures.updated("<!-- figures dice -->\n| 1 |\n<!-- end -->")
    assert "| 6 |" in page and "| 1 |" not in page
    assert "python benchmarks/dice.py --seed 200" in page and "abc1234" in page


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)

"""The Python examples of the README and the docs run as they stand in the pages."""

import re
import subprocess
import sys

import PIL.Image
import pytest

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
SLOW_PAGES = {"plug-ins.md"}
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

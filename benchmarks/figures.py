"""The benchmarks' latest results, and the blocks of the docs that are made from them.

    python benchmarks/figures.py

Each benchmark keeps what it prints in `results/NAME.json`, which its next run replaces. This script
then writes those into the docs, between `<!-- figures NAME -->` and `<!-- end -->`.
"""

import io
import json
import os
import platform
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from itertools import groupby
from pathlib import Path
from statistics import fmean, median

import oomdp
from oomdp_lab.benchmarking.aggregates import iqm
from oomdp_lab.benchmarking.anchors import AGENTS, BASELINES, BEYOND_100K

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks/results"
BLOCK = re.compile(r"(<!-- figures (?P<name>[\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


class Echo(io.StringIO):
    """Keeps what is printed, and shows it too."""

    def write(self, text):
        sys.__stdout__.write(text)
        sys.__stdout__.flush()
        return super().write(text)


@contextmanager
def recording(name):
    """Keep what the block prints as the result `name`, if it finishes.

    It yields a dict for any numbers that the README's tables need.
    """
    numbers, commit = {}, current_commit()
    with redirect_stdout(Echo()) as printed:
        yield numbers
    # A path outside the checkout means nothing on another machine.
    words = ["PATH" if Path(word).is_absolute() else word for word in sys.argv[1:]]
    result = {
        "command": shlex.join(["python", f"benchmarks/{Path(sys.argv[0]).name}", *words]),
        "commit": commit,
        "machine": machine(),
        "output": printed.getvalue().strip("\n").splitlines(),
        "numbers": numbers,
    }
    (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")
    print(f"Kept as {name}.json. To update the docs: python benchmarks/figures.py", file=sys.stderr)


def current_commit():
    """That of the checkout which `oomdp` is imported from, with "+" if its code has been edited."""
    git = ["git", "-C", Path(oomdp.__file__).parents[1]]
    commit = subprocess.check_output([*git, "rev-parse", "--short=7", "HEAD"], text=True).strip()
    packages = ["oomdp", "agents", "perception", "roms", "lab"]
    edits = subprocess.check_output([*git, "status", "--porcelain", *packages])
    return f"{commit}+" if edits else commit


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = named[1] if named else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def table(header, rows):
    """The lines of a Markdown table."""
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return [lines[0], "|---" * len(header) + "|", *lines[1:]]


def result(name):
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))


def printed_block(name):
    """A result's command, its tables and other lines, and where it was measured."""
    found = result(name)
    parts = [f"    {found['command']}"]
    for kind, lines in groupby(found["output"], lambda line: line and line.startswith("|")):
        text = "\n".join(lines)
        if text.strip():
            parts.append(text if kind else f"```\n{text}\n```")
    return "\n\n".join([*parts, f"Measured at commit {found['commit']}, on: {found['machine']}."])


def normalised(agent, games):
    return [BASELINES[game].normalised(agent.scores[game]) for game in games]


def published_block():
    """Our agent beside the published ones, on Atari-100k."""
    ours = result("atari-100k")["numbers"]["hns"]
    scores = {agent.name: normalised(agent, ours) for agent in AGENTS}
    scores["**ours**"] = list(ours.values())
    rows = []
    for name, own in scores.items():
        measures = fmean(own), median(own), iqm([[each] for each in own])
        rows.append([name, *(f"{m:.2f}" for m in measures), sum(each > 1 for each in own)])
    rows.sort(key=lambda row: row[3], reverse=True)
    return "\n".join(
        table(["agent", "mean HNS", "median", "IQM of the games", "above human"], rows)
    )


def headline_block():
    """The README's table of the three sets of games."""
    (bbf,) = (agent for agent in AGENTS if agent.name == "BBF")
    sets = (
        ("Atari-100k's 26", "yes", "atari-100k", bbf),
        ("15 other games of Atari-57", "yes", "other-games", BEYOND_100K),
        ("Its last 16", "**never**", "test-games", BEYOND_100K),
    )
    rows = []
    for title, used, name, rival in sets:
        numbers = result(name)["numbers"]
        shared = [game for game in numbers["games"] if game in rival.scores]
        theirs = f"{median(normalised(rival, shared)):.2f}"
        if len(shared) < len(numbers["games"]):
            theirs += f" (on {len(shared)} of them)"
        rows.append([title, used, f"**{numbers['median_hns']:.2f}**", theirs])
    header = "games", "looked at in development", "our median", "BBF's, on a GPU"
    return "\n".join(table(header, rows))


def platformers_block():
    """The README's table of the games that have written profiles."""
    runs = (
        ("Pitfall", "pitfall", "pitfall"),
        ("Pitfall with sticky actions", "pitfall-sticky", None),
        ("Montezuma's Revenge", "montezuma_revenge", "montezuma_revenge"),
        ("Donkey Kong", "donkey_kong", None),
        ("Kangaroo, by the value network", "kangaroo", "kangaroo"),
        ("Pitfall II", "pitfall2", None),
    )
    rows = []
    for title, name, game in runs:
        means = result(name)["numbers"]["means"]
        human = f"{BASELINES[game].human:,.0f}" if game else ""
        rows.append([title, len(means), f"**{fmean(means):,.0f}**", human])
    return "\n".join(table(["game", "seeds", "our mean return", "average human"], rows))


DERIVED = {
    "published": published_block,
    "headline": headline_block,
    "platformers": platformers_block,
}


def pages():
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def updated(text):
    """A page, with each of its blocks made from today's results."""

    def block(match):
        name = match["name"]
        body = DERIVED[name]() if name in DERIVED else printed_block(name)
        return f"{match[1]}\n{body}\n\n{match[3]}"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    for page in pages():
        page.write_text(updated(page.read_text(encoding="utf-8")), encoding="utf-8")

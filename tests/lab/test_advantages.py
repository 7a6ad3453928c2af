"""A game that is played by advantages, from the command line."""

import re
import shutil

import pytest

from oomdp_lab import load_run, train, write_rules
from oomdp_lab.runs.rules_file import with_rules

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train("boxing", frames=36_000, out=tmp_path_factory.mktemp("run"))


def test_they_are_printed_saved_and_written_whole(run, oomdp, tmp_path):
    advantages = run.model.rulebook.advantages
    assert f" by {abs(advantages[0].value):g} (true in " in oomdp("rules", run.folder).out
    assert load_run(shutil.copytree(run.folder, tmp_path / "a")).model.rules() == run.model.rules()
    write_rules(run, tmp_path / "r.toml")
    assert with_rules(run, tmp_path / "r.toml").model.rulebook.advantages == advantages


def test_why_adds_up_the_advantages_of_each_action(run, oomdp):
    found = oomdp("why", run.folder, "--frame", 400, "--json").json
    names = [name for choice in found["choices"] for name in choice["actions"]]
    assert sorted(names) == sorted(run.model.domain.actions) and not found["options"]
    for choice in found["choices"]:
        verdicts = [
            re.findall(r"is (better|worse) by (\S+)", line)[0] for line in choice["advantages"]
        ]
        parts = [float(n) if verdict == "better" else -float(n) for verdict, n in verdicts]
        assert sum(parts) == pytest.approx(choice["worth"], abs=1e-3)
    assert "is better by" in oomdp("why", run.folder, "--frame", 400).out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('when = ["dx(nearst) > 3"]', ["is no term", '"x >= 20"']),
        ('when = ["dx(nearst) >= 3"]', ["did you mean 'dx(nearest)'"]),
        ('when = ["x in 9..3"]', ["lesser number first"]),
        ('when = ["terrain(0, 10) = 3"]', ["a colour"]),
        ('press = ["jump"]', ["press", '"fire"']),
    ],
)
def test_a_slip_names_the_advantage_and_the_fix(run, oomdp, tmp_path, line, words):
    (tmp_path / "r.toml").write_text(f"format = 1\n[[advantages]]\nworth = 1\n{line}\n")
    oomdp("play", run.folder, "--rules", "r.toml").refused("advantage 1", *words)

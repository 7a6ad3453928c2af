"""Games that are played by values, from the command line."""

import json
import re
import shutil
from pathlib import Path

import pytest

from oomdp_lab import load_run, play, train
from oomdp_lab.runs.rule_usage import NETWORK_HEADING
from oomdp_lab.runs.rules_file import with_rules
from places import FIXTURES

NETWORK = FIXTURES / "release-0.2" / "network"
ADVANTAGES = FIXTURES / "028dc81" / "advantages"


def actions(run, **options):
    taken = []
    play(run, frames=600, onlookers=[lambda m: taken.append(m.transition.action)], **options)
    return taken


def test_a_stored_network_opens_whole_and_resumes(tmp_path):
    old = load_run(shutil.copytree(NETWORK, tmp_path / "run"))
    stored = json.loads((NETWORK / "model.json").read_text())["model"]
    assert json.loads(json.dumps(old.model.to_json())) == stored
    new = train("pong", out=old.folder, resume=True, frames=old.frames + 600)
    assert new.model.values.fits > old.model.values.fits


def test_a_rules_file_has_the_whole_network(oomdp):
    run = load_run(NETWORK)
    assert oomdp("rules", NETWORK, "--out", "r.toml").status == 0
    for path in ("r.toml", NETWORK / "rules.toml"):
        assert with_rules(run, path).model.rulebook == run.model.rulebook
    assert actions(run, rules="r.toml") == actions(run)
    text = Path("r.toml").read_text(encoding="utf-8")
    Path("r.toml").write_text(text.replace('embeddings = "', 'embeddings = "AAAA'))
    oomdp("play", NETWORK, "--rules", "r.toml").refused("network", "write the rules out again")


def test_rules_says_that_a_network_plays_and_which_terms_sway_it(oomdp):
    text = oomdp("rules", NETWORK).out
    assert text.startswith("This run plays by a value network")
    assert re.match(r"\n  if .*: pressing \w+ is (better|worse) by", text.split(NETWORK_HEADING)[1])
    assert oomdp("rules", NETWORK, "--json").json["plays_by"] == "network"


def test_why_gives_the_terms_behind_each_action(oomdp):
    choices = oomdp("why", NETWORK, "--frame", 400, "--json").json["choices"]
    names = [name for choice in choices for name in choice["actions"]]
    assert sorted(names) == sorted(load_run(NETWORK).model.domain.actions)
    sizes = [abs(influence) for _, influence in choices[0]["terms"]]
    assert sizes[0] > 0 and sizes == sorted(sizes, reverse=True)
    assert f" because {choices[0]['terms'][0][0]}\n" in oomdp("why", NETWORK, "--frame", 400).out


def test_why_adds_up_the_advantages_of_each_action(oomdp):
    found = oomdp("why", ADVANTAGES, "--frame", 400, "--json").json
    assert found["choices"] and not found["options"]
    for choice in found["choices"]:
        verdicts = [
            re.findall(r"is (better|worse) by (\S+)", line)[0] for line in choice["advantages"]
        ]
        parts = [float(n) if verdict == "better" else -float(n) for verdict, n in verdicts]
        assert sum(parts) == pytest.approx(choice["worth"], abs=1e-3)
    assert "is better by" in oomdp("why", ADVANTAGES, "--frame", 400).out


def test_a_resumed_run_keeps_its_advantages_beside_the_network(tmp_path):
    old = load_run(shutil.copytree(ADVANTAGES, tmp_path / "run"))
    new = train("boxing", out=old.folder, resume=True, frames=old.frames + 1_000).model.rulebook
    assert new.network and new.advantages == old.model.rulebook.advantages


@pytest.mark.slow
def test_the_network_learns_boxing_from_its_name(tmp_path):
    run = train("boxing", frames=100_000, out=tmp_path)
    assert run.model.rulebook.network
    assert sum(episode.score for episode in play(run, episodes=2)) / 2 > 12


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
def test_a_slip_names_the_advantage_and_the_fix(oomdp, tmp_path, line, words):
    (tmp_path / "r.toml").write_text(f"format = 1\n[[advantages]]\nworth = 1\n{line}\n")
    oomdp("play", ADVANTAGES, "--rules", "r.toml").refused("advantage 1", *words)

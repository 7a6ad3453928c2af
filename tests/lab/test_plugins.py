"""Users' own models, planners and experiments."""

import json
import re
import shlex
import sys
from pathlib import Path
from random import Random

import pytest

from oomdp import Doormax, InputError, Outcome
from oomdp_agents import Plan, Step
from oomdp_lab import check_model, check_planner, load_run, play, train
from places import ROOT

PAGE = (
    ROOT.joinpath("docs/changing.md")
    .read_text(encoding="utf-8")
    .split("## A model and a planner")[1]
)
MINE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
OWN = "--agent", "mine:Averages", "--planner", "mine:Upwards"
TAXI = "train", "taxi", "--out", "run", "--frames"


@pytest.fixture
def mine(oomdp, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(MINE)
    yield
    sys.modules.pop("mine", None)


@pytest.mark.slow
def test_the_commands_in_the_docs_work_as_they_are_written(oomdp, mine):
    assert len([line for line in MINE.splitlines() if line]) <= 40
    for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
        result = oomdp(*shlex.split(line)[1:], "--json").json
    assert result["games"]["freeway"]["mean"] > 15
    assert "moves by" in Path("runs/mine/report.html").read_text()
    assert Path("mine.webm").stat().st_size > 1_000


def test_a_folder_never_causes_an_import(oomdp, mine):
    assert oomdp(*TAXI, 100, *OWN).status == 0
    del sys.modules["mine"]
    resume = *TAXI, 200, "--resume"
    for command in (
        ("play", "run"),
        ("rules", "run"),
        ("abstract", "run", "--output", "x"),
        resume,
    ):
        oomdp(*command).refused("--agent mine:Averages", "again")
    assert "mine" not in sys.modules
    for command in (("play", "run"), resume):
        oomdp(*command, *OWN[:2]).refused("--planner mine:Upwards", "again")
    assert oomdp("play", "run", *OWN[:2], "--planner", "default", "--frames", 1).status == 0
    assert oomdp(*resume, *OWN, "--json").json["frames"] == 200


def test_a_resumed_run_of_a_plug_in_repeats_an_unbroken_one(oomdp, mine):
    own = {"agent": "mine:Averages", "planner": "mine:Upwards"}
    whole = train("taxi", **own, frames=300, out="whole")
    train("taxi", **own, frames=whole.episodes[0].frames, out="parts")
    parts = train(
        "taxi", **own | {"agent": type(whole.model)}, frames=300, out="parts", resume=True
    )
    assert (parts.episodes, parts.model.sums) == (whole.episodes, whole.model.sums)
    assert load_run("parts", agent=type(whole.model)).model.sums == whole.model.sums


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--agent", "nowhere:Thing"), ("could not be imported", "nowhere")),
        (("--agent", "mine:Nothing"), ("not found", "Nothing")),
        (("--agent", "mine.py:Averages"), ("mine:Mine",)),
        (("--agent", "mine:Upwards"), ("mine:Upwards(domain) failed",)),
        (("--planner", "mine:Averages"), ("no method plan()",)),
        (("--planner", "uct"), ("mine:Mine",)),
        (("--agent", "q-learning", *OWN[2:]), ("leave out --planner",)),
    ],
)
def test_what_is_no_plug_in_is_refused(oomdp, mine, options, words):
    oomdp(*TAXI, 10, *options).refused(*words)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("method", "answer"),
    [
        ("learn", lambda *_: None),
        ("learn", lambda *_: 1 / 0),
        ("predict", lambda _, state, action: Outcome(state)),
        ("predict", lambda _, state, action: (Outcome(state, probability=0.5),)),
        ("predict", lambda _, state, action: (Outcome(state, float("nan")),)),
        ("believe", lambda _, state, after: state._replace(belief=[])),
        ("rules", lambda _: "one rule"),
        ("to_json", lambda _: {"seen": {1}}),
        ("restore", None),
    ],
)
def test_a_model_that_breaks_its_protocol_is_told_which_method(tmp_path, method, answer):
    broken = type("Broken", (Doormax,), {method: answer})
    for use in (check_model, lambda agent: train("taxi", agent=agent, frames=9, out=tmp_path)):
        with pytest.raises(InputError, match=rf"Broken.* {method}\(\)"):
            use(broken)


def test_the_contract_finds_what_no_single_answer_shows():
    with pytest.raises(InputError, match=r"restore\(\) must give"):
        check_model(type("Forgets", (Doormax,), {"restore": lambda *_: None}))
    unseeded = {
        "plan": lambda *_, **__: Plan(tuple(Step(a) for a in Random().choices(range(6), k=50)))
    }
    with pytest.raises(InputError, match="rng"):
        check_planner(type("Unseeded", (), unseeded))


@pytest.mark.parametrize("plan", [3, Plan(()), Plan((Step(99),)), Plan(Step(0))])
def test_a_planner_that_breaks_its_protocol_is_told_so(first_screen, plan):
    with pytest.raises(InputError, match=r"Broken: plan\(\) returned"):
        play(first_screen, planner=type("Broken", (), {"plan": lambda *_, **__: plan}))


def test_an_experiment_of_ones_own_runs_on_several_cores(oomdp, mine):
    Path("mine.py").write_text(
        "from oomdp_lab.experiments import *\n"
        "def twice(seed): return Trial(2 * seed)\n"
        "spec = Experiment('../mine', 'pips', {'twice': Arm(twice, 3)})\n"
    )
    assert (
        oomdp("experiment", "mine:spec", "--jobs", 2, "--json").json["results"]["twice"]["mean"]
        == 2
    )
    assert json.loads(Path("runs/experiment--mine/results.json").read_text())["failed"] == []
    oomdp("experiment", "mine:Trial").refused("mine:Trial() failed")

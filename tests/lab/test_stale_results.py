"""A stored result is reused only for the same code and state, and is never lost."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest

from oomdp.core.errors import InputWarning
from oomdp_agents import Plan, Step
from oomdp_lab import benchmark, load_run, train
from oomdp_lab.benchmarking import running
from oomdp_lab.benchmarking.spec import Evaluation, Result
from oomdp_lab.experiments import Arm, Experiment, Trial, pitfall, run_experiment, sources
from oomdp_lab.experiments.fingerprint import fingerprint
from oomdp_lab.experiments.workers import Workers
from places import FIXTURES

RELEASE = FIXTURES / "028dc81"
PLUGIN = """
import abc, dataclasses, enum, functools, logging, re, typing
from random import Random
import msgspec, numba, numpy as np
from oomdp import Doormax, Model

log = logging.getLogger(__name__)
WORDS = {"a", "b", "c", "d"}
T = typing.TypeVar("T")

class Side(enum.Enum):
    LEFT = 1

class Point(typing.NamedTuple):
    x: int = 0

class Row(msgspec.Struct):
    y: int = 0

@dataclasses.dataclass
class Options(typing.Generic[T]):
    weights: list = dataclasses.field(default_factory=lambda: [1])

@numba.njit
def fast(x):
    return x + 1

class Mine(Doormax):
    table, rng, pattern = np.arange(3), Random(0), re.compile("a")

    @functools.cached_property
    def options(self):
        return Options(), Side.LEFT, Point(), Row(), WORDS, log, fast, np.sqrt

    @staticmethod
    @functools.cache
    def action():
        import helper
        return helper.ACTION

    def rules(self):
        return super().rules()
"""


class Hold:
    def __init__(self, action):
        self.action = action

    def plan(self, model, state, rng, *, optimistic):
        return Plan((Step(self.action),))


def contents(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def printing(value, seed):
    print(value, end=" ")
    return Trial(value)


@pytest.fixture
def untrained(oomdp, monkeypatch):
    """A benchmark whose score is the planner's action, or else -1."""

    def trial(entry, protocol, plugins, folder, seed):
        print("ran", end=" ")
        score = plugins["planner"].target.action if plugins else -1
        return Result([Evaluation(protocol.frames, protocol.frames, [score], [1])])

    monkeypatch.setattr(running, "Workers", lambda *_, **__: Workers())
    monkeypatch.setattr(running, "run_trial", trial)


@pytest.mark.filterwarnings("ignore:out held results")
@pytest.mark.parametrize("out", [None, "out"])
def test_each_variant_of_a_planner_gets_its_own_score(untrained, capfd, out):
    summaries = [benchmark("freeway", planner=Hold(a), seeds=1, out=out) for a in (1, 0, 0)]
    assert [summary["games"]["freeway"]["runs"] for summary in summaries] == [[1], [0], [0]]
    assert capfd.readouterr().out == "ran ran "
    first = Path(summaries[-1]["earlier"][0]["out"] if out else summaries[0]["out"])
    assert json.loads((first / "results.json").read_text())["games"]["freeway"]["runs"] == [1]


def test_only_the_arm_that_changed_is_run_again(tmp_path, capsys):
    def run(**values):
        arms = {name: Arm(partial(printing, value), 1) for name, value in values.items()}
        return run_experiment(Experiment("x", "", arms), out=tmp_path)

    run(a=1, b=2)
    with pytest.warns(InputWarning, match="earlier"):
        summary = run(a=1, b=3)
    run(a=1, b=3, c=4)
    assert capsys.readouterr().out == "1 2 3 4 "
    assert {arm: row["runs"] for arm, row in summary["results"].items()} == {"a": [1], "b": [3]}
    assert [earlier["runs"] for earlier in summary["earlier"]] == [{"a": [1], "b": [2]}]


def test_a_fingerprint_outlives_the_process_but_not_an_edit_of_an_imported_file(tmp_path):
    def in_new_process(hash_seed):
        program = "import mine, oomdp_lab.experiments.fingerprint as f;"
        program += "print(f.fingerprint(mine.Mine))"
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment
        )

    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "helper.py").write_text("from constants import ACTION")
    (tmp_path / "constants.py").write_text("ACTION = 1")
    before = in_new_process("1")
    assert in_new_process("2") == before
    (tmp_path / "constants.py").write_text("ACTION = 0")
    assert in_new_process("1") != before


@pytest.mark.parametrize(
    "cell",
    [
        "subject = lambda: {}",
        "N = {}\ndef subject(): return N",
        "def helper(): return {}\ndef subject(): return helper()",
        "def subject(n={}): return n",
        "subject = (lambda n: lambda: n)({})",
        "class subject:\n n = {}",
        "class Base:\n def plan(self): return {}\nclass Mine(Base): pass\nsubject = Mine()",
        "import numpy\nsubject = numpy.full(5000, {})",
    ],
)
def test_a_fingerprint_follows_code_and_state_that_are_in_no_file(cell):
    def of(number):
        namespace = {}
        exec(cell.format(number), namespace)
        return fingerprint(namespace["subject"])

    assert of(1) == of(1) != of(2)


def test_state_that_cannot_be_read_matches_nothing():
    planner = Hold(threading.Lock())
    assert fingerprint(planner) != fingerprint(planner)


@pytest.mark.parametrize("name", ["physics.py", "profile.toml"])
def test_a_fingerprint_follows_the_projects_own_files(tmp_path, monkeypatch, name):
    (tmp_path / "project").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sources, "_PROJECT", ("project",))
    (tmp_path / "project" / name).write_text("gravity = 1")
    before = fingerprint(None)
    assert fingerprint(None) == before
    (tmp_path / "project" / name).write_text("gravity = 2")
    assert fingerprint(None) != before


def test_a_released_experiment_is_kept_whole_and_goes_on(oomdp):
    shutil.copytree(RELEASE / "experiment", "out")
    stored = json.loads(Path("out/results.json").read_text())["results"]["doormax"]["runs"]
    command = "experiment", "taxi", "--agent", "doormax", "--seeds", 3, "--out", "out", "--json"
    result = oomdp(*command)
    assert result.json["earlier"] == [{"out": "out/earlier/1", "runs": {"doormax": stored}}]
    assert result.json["results"]["doormax"]["runs"][:2] == stored
    assert "out/earlier/1" in result.err
    assert oomdp(*command).json == result.json
    assert contents("out/earlier/1") == contents(RELEASE / "experiment")


def test_a_released_experiment_shows_its_contact_arm_beside_dynamics(oomdp, monkeypatch):
    shutil.copytree(RELEASE / "experiment-pitfall", "out")
    stored = json.loads(Path("out/results.json").read_text())["results"]["contact"]["mean"]
    command = "experiment", "pitfall", "--seeds", 1, "--out", "out", "--agent"
    oomdp(*command, "contact").refused("dynamics")
    arms = pitfall.EXPERIMENTS[1].arms
    monkeypatch.setitem(arms, "dynamics", arms["dynamics"]._replace(trial=Trial))
    result = oomdp(*command, "dynamics")
    assert result.status == 0 and f"contact {stored:,.0f}" in result.out
    assert contents("out/earlier/1") == contents(RELEASE / "experiment-pitfall")


def test_a_released_benchmark_is_kept_whole_and_goes_on(oomdp, untrained):
    shutil.copytree(RELEASE / "benchmark", "out")
    stored = json.loads(Path("out/results.json").read_text())["games"]["freeway"]["runs"]
    command = "benchmark", "freeway", "--episodes", 1, "--out", "out", "--json", "--frames"
    oomdp(*command, 5000).refused("--frames 4600, not 5000")
    assert contents("out") == contents(RELEASE / "benchmark")
    summary = oomdp(*command, 4600).json
    assert summary["games"]["freeway"]["runs"] == [-1, -1, -1]
    assert summary["earlier"] == [{"out": "out/earlier/1", "runs": {"freeway": stored}}]
    assert contents("out/earlier/1") == contents(RELEASE / "benchmark")
    run = load_run("out/earlier/1/runs/freeway-0")
    assert run.frames == 4600 and run.model.rules()
    assert train("freeway", frames=4700, out=run.folder, resume=True).frames == 4700


def test_a_benchmark_stored_under_contact_and_an_old_profile_goes_on(oomdp, untrained):
    header = shutil.copytree(RELEASE / "benchmark", Path("out")) / "experiment.json"
    header.write_text(header.read_text().replace("dynamics", "contact").replace("a654", "0000"))
    result = oomdp("benchmark", "freeway", "--episodes", 1, "--frames", 4600, "--out", "out")
    assert result.status == 0 and "out/earlier/1" in result.err

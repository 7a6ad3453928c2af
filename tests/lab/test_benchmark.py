"""Most trials run in this process, since starting a worker takes longer than they do."""

import csv
import errno
import json
from pathlib import Path

import numpy as np
import pytest

from interval_coverage import coverage, sometimes_failing
from oomdp import Model
from oomdp_agents import Plan, Step
from oomdp_lab import benchmark, load_run, play, train
from oomdp_lab.benchmarking import (
    aggregates,
    anchors,
    checking,
    evaluation,
    floor,
    plots,
    running,
    trial,
)
from oomdp_lab.benchmarking.anchors import AGENTS, ATARI_100K, BASELINES
from oomdp_lab.benchmarking.spec import Evaluation, Protocol, Result
from oomdp_lab.benchmarking.summary import summarise
from oomdp_lab.benchmarking.tables import as_markdown
from oomdp_lab.experiments.workers import Workers
from oomdp_lab.runs import opening, training
from oomdp_lab.views import report
from oomdp_roms import load_profile

ONE = "--seeds", 1, "--episodes", 1, "--out", "out"


@pytest.fixture
def quick(oomdp, monkeypatch):
    """No workers, plots or reports, and a profile whose episodes are short."""
    monkeypatch.setattr(running, "Workers", lambda *_, **__: Workers())
    monkeypatch.setattr(plots, "curves", lambda _: b"")
    monkeypatch.setattr(plots, "hns_by_game", lambda _: b"")
    monkeypatch.setattr(report, "write_report", lambda _: None)
    monkeypatch.setattr(floor, "_TIMED_FRAMES", 50)
    return short_profile()


def short_profile():
    lines = load_profile("freeway").text.splitlines()
    lines = [line for line in lines if not line.startswith(("frame_limit", "discovery_frames"))]
    Path("short.toml").write_text("\n".join(["frame_limit = 240", *lines]))
    return "short.toml"


def test_aggregates_have_known_values():
    scores = [[0, 1], [2, 3], [4, 5], [6, 100]]
    assert aggregates.mean(scores) == 15.125
    assert aggregates.median(scores) == aggregates.iqm(scores) == 3.5
    assert aggregates.iqm([[0], [1], [8]]) == 3


@pytest.mark.parametrize(
    "scores", [[], [[0, 1, 2]], [[game] for game in range(26)], [[0], [*range(20)]], [[0.1] * 24]]
)
def test_too_few_runs_or_equal_ones_give_no_interval(scores):
    assert aggregates.iqm_interval(scores, np.random.default_rng(0)) is None


def test_games_that_differ_do_not_widen_the_interval():
    scores = [[game, game + 0.01, game + 0.02] for game in range(8)]
    low, high = aggregates.iqm_interval(scores, np.random.default_rng(0))
    assert low < 3.51 < high < low + 0.1


@pytest.mark.parametrize("seeds", [2, 3])
def test_the_interval_covers_the_true_iqm_with_few_seeds(seeds):
    assert coverage(sometimes_failing, games=10, seeds=seeds, trials=200) >= 0.95


def test_the_anchors_give_the_published_aggregates():
    assert (len(BASELINES), len(ATARI_100K)) == (57, 26)
    bbf = next(agent for agent in AGENTS if agent.name == "BBF")
    scores = [[BASELINES[game].normalised(bbf.scores[game])] for game in ATARI_100K]
    assert aggregates.median(scores) == pytest.approx(0.917, abs=0.001)
    assert sum(score > 1 for (score,) in scores) == 12


def test_a_summary_compares_the_same_games_and_leaves_out_those_without_anchors():
    scores = {"freeway": 14.8, "venture": 1187.5, "adventure": 1}
    outcomes = {(g, 0): Result([Evaluation(9, 9, [s], [5])]) for g, s in scores.items()}
    outcomes["pong", 0] = "Error: <b>|"
    protocol = Protocol("dynamics", None, 9, 9, 1, False, 0.0, 30, None, None)
    summary = summarise(protocol, dict.fromkeys([*scores, "pong"], "drafted profile"), outcomes)
    assert (summary["games"]["pong"]["runs"], summary["games"]["pong"]["hns"]) == ([-20.7], 0)
    assert (summary["games"]["adventure"]["hns"], summary["no_anchors"]) == (None, ["adventure"])
    assert (summary["mean_hns"], summary["iqm_ci95"]) == (0.5, None)
    assert summary["published"]["ours"]["mean_hns"] == 0.25
    bbf = (25.5 / 29.6 + 37.4 / 35.3) / 2
    assert summary["published"]["agents"]["BBF"]["mean_hns"] == pytest.approx(bbf)
    page = as_markdown(summary)
    assert all(words in page for words in ("no interval", "anchors: adventure", r"\<b\>\|"))


def test_evaluation_changes_nothing_and_a_crashed_seed_goes_on(oomdp, quick, monkeypatch):
    command = "benchmark", quick, *ONE, "--frames", 600, "--eval-every", 200, "--json"
    plain = train(quick, frames=600, out="plain")
    real, calls = evaluation.play, []

    def crashing(run, **options):
        calls.append(run.frames)
        return 1 / 0 if len(calls) == 2 else real(run, **options)

    monkeypatch.setattr(evaluation, "play", crashing)
    crashed = oomdp(*command)
    assert crashed.status == 1 and "ZeroDivisionError" in crashed.err
    assert json.loads(crashed.out)["games"]["freeway"]["hns"] == 0
    game = oomdp(*command).json["games"]["freeway"]
    assert calls == [0, 240, 240, 600]
    for file in plain.folder.iterdir():
        assert file.read_bytes() == Path("out/runs/freeway-0", file.name).read_bytes(), file
    assert game["runs"] == [play(load_run("out/runs/freeway-0"), noops=30)[0].score]
    assert game["cpu_minutes"] > 0 and game["training_cost"] > 0
    rows = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert [row["eval_frames"] for row in rows] == ["200", "400", "600"]
    assert oomdp(*command).json["games"]["freeway"] == game and len(calls) == 4
    oomdp(*command, "--frames", 700).refused("--frames 600, not 700")
    Path(quick).write_text(Path(quick).read_text().replace("240", "280", 1))
    oomdp(*command).refused("game freeway own profile")


def test_atari_57_has_the_published_games_and_bbf_beyond_the_26():
    suite = set(checking.SUITES["atari-57"])
    assert len(suite) == 57 and suite > set(anchors.ATARI_100K)
    assert len(suite.difference(anchors.ATARI_100K) & anchors.BEYOND_100K.scores.keys()) == 29


def test_a_game_beyond_the_26_stands_beside_bbf(oomdp):
    command = "benchmark", "asteroids", "--agent", "random", "--seeds", 1, "--episodes", 1
    published = oomdp(*command, "--out", "out", "--json").json["published_beyond_100k"]
    assert published["games"] == ["asteroids"]
    assert published["agents"]["BBF"]["median_hns"] == pytest.approx(0.016, abs=1e-3)
    assert "1 of 29 other games of Atari-57" in Path("out/table.md").read_text()


def test_a_refusal_is_a_finished_result(oomdp, quick, monkeypatch):
    profile = load_profile("freeway")
    [colour] = profile.appearance.classes[profile.player].colours
    Path(quick).write_text(Path(quick).read_text().replace(colour, "#123456"))
    monkeypatch.setattr(training, "_UNSEEN_FRAMES", 40)
    command = "benchmark", quick, *ONE, "--json"
    result = oomdp(*command)
    assert result.json["games"]["freeway"]["runs"] == [0] and "never seen" in result.err
    assert "1 refused" in Path("out/table.md").read_text()
    monkeypatch.setattr(training, "run_episode", None)
    assert oomdp(*command).json["refused"] == result.json["refused"] != []


@pytest.mark.parametrize(("flags", "sticky"), [((), 0.25), (("--sticky", 0), 0)])
def test_an_id_sets_sticky_actions_unless_the_flag_does(oomdp, quick, monkeypatch, flags, sticky):
    monkeypatch.setattr(floor, "LIMIT_FRAMES", 100)
    summary = oomdp("benchmark", "ALE/Pong-v5", "--agent", "random", *ONE, *flags, "--json").json
    assert summary["protocol"]["sticky"] == sticky


def test_games_and_seeds_can_be_added(oomdp, quick, monkeypatch):
    monkeypatch.setattr(floor, "LIMIT_FRAMES", 100)
    oomdp("benchmark", "pong", "PongNoFrameskip-v4", "--agent", "random", *ONE)
    added = oomdp("benchmark", quick, "--agent", "random", *ONE, "--seeds", 2, "--json").json
    assert list(added["games"]) == ["freeway"]
    held = json.loads(Path("out/results.json").read_text())["games"]
    assert {name: len(game["runs"]) for name, game in held.items()} == {"freeway": 2, "pong": 1}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no game"),
        (["pong", "frewway"], "freeway"),
        (["taxi"], "small world"),
        (["--suite", "atari100"], "atari-100k"),
        (["alien", "--agent", "dynamcis"], "dynamics"),
        (["pong", "--agent", "absent:Model"], "imported"),
        (["pong", "--planner", "builtins:object"], "builtins:object"),
        (["pong", "--agent", "random", "--planner", "builtins:object"], "--planner"),
        (["pong", "--mode", 77], "no mode 77"),
        (["alien", "--frames", 500], "discovery"),
        (["pong", "--frames", 1000], "discovering"),
        (["pong", "--eval-every", 0], "--eval-every"),
        (["pong", "--sticky", 2], "--sticky"),
        (["ALE/Pong-v5", "FreewayNoFrameskip-v4"], "--sticky"),
        (["short.toml", "--discover"], "--discover"),
        (["short.toml", "freeway"], "second profile"),
    ],
)
def test_a_slip_is_refused_before_any_work(oomdp, quick, arguments, words):
    oomdp("benchmark", *arguments).refused(words)
    assert not Path("runs").exists()


def test_a_full_disk_is_no_result(oomdp, quick, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full", "model.json")

    monkeypatch.setattr(trial, "continue_run", full)
    oomdp("benchmark", quick, *ONE).refused("model.json", "make room")
    assert not list(Path("out").rglob("freeway*.json")) and not Path("out/crashes.json").exists()


def test_objects_go_to_a_worker_and_a_breach_there_is_no_result(oomdp):
    class Nothing(Model):
        learn = staticmethod(lambda transition: False)
        predict = staticmethod(lambda state, action: None)
        rules, to_json, restore = staticmethod(list), staticmethod(dict), staticmethod(len)

    class Wrong:
        def plan(self, model, state, rng, *, optimistic):
            return Plan((Step(99),))

    with pytest.raises(opening.InputError, match=r"Wrong: plan\(\) returned"):
        benchmark(short_profile(), agent=Nothing(), planner=Wrong(), out="out")
    assert not list(Path("out").rglob("*.json"))

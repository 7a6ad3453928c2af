"""Settings, from the command line and from Python."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oomdp import InputError
from oomdp.config import Config
from oomdp.config.keys import changed, flattened, settings
from oomdp_lab import benchmark, load_run, play, train
from oomdp_lab.benchmarking import floor, plots, running
from oomdp_lab.experiments.workers import Workers
from oomdp_lab.views import report
from places import FIXTURES

SHORT = "freeway", "--frames", 4_400
ADVANTAGES = FIXTURES / "028dc81" / "advantages"


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(report, "write_report", lambda _: None)
    monkeypatch.setattr(plots, "curves", lambda _: b"")
    monkeypatch.setattr(plots, "hns_by_game", lambda _: b"")


def saved_config(folder):
    return json.loads(Path(folder, "run.json").read_text())["config"]


def actions(run, **options):
    taken = []
    play(run, frames=600, onlookers=[lambda m: taken.append(m.transition.action)], **options)
    return taken


def test_config_prints_every_setting_as_toml_that_is_taken_back(oomdp):
    text = oomdp("config").out
    assert changed(Config(), tomllib.loads(text)) == Config()
    assert oomdp("config", "--json").json["settings"] == flattened(Config())
    for setting in settings().values():
        assert setting.meaning in text and setting.meaning.endswith(".")
        assert setting.unit or isinstance(setting.default, bool | str)


def test_settings_are_saved_and_checked_on_resume(oomdp):
    Path("mine.toml").write_text("[beam]\nlife_cost = 3\nwidth = 4\n")
    given = "--config", "mine.toml", "--set", "beam.width=8", "--policy", "search", "--out", "run"
    assert oomdp("train", *SHORT, *given).status == 0
    expected = {"beam.life_cost": 3, "beam.width": 8, "policy": "search"}
    assert saved_config("run") == flattened(Config()) | expected
    resume = "train", "freeway", "--frames", 4_500, "--resume", "--out", "run"
    oomdp(*resume, "--set", "beam.life_cost=12").refused("beam.life_cost 3.0, not 12.0")
    assert oomdp(*resume).status == 0
    assert load_run("run").config == changed(Config(), expected)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff[beam]\r\nlife_cost = 3\r\n",
        "[Beam]\nLife_Cost = 3.0",
        '"beam.life_cost" = "3"',
        "beam.life-cost = 3",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_settings(text, tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(text.encode())
    run = train("freeway", frames=4_010, config=path, out=tmp_path / "run")
    assert run.config == changed(Config(), {"beam": {"life_cost": 3}})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (("--set", "beam.life_cots=1"), ["did you mean beam.life_cost"]),
        (("--set", "life_cost=1"), ["beam.life_cost", "values.life_cost"]),
        (("--set", "beam.width=0"), ["beam.width", "whole number from 1 to 1024"]),
        (("--set", "beam.width=2.5"), ["whole number"]),
        (("--set", "beam.discount=nan"), ["from 0.01 to 1"]),
        (("--set", "beam.margins=maybe"), ["true or false"]),
        (("--set", "beam.width"), ["KEY=VALUE"]),
        (("--set", "beam.width=1,2"), ["benchmark"]),
        (("--set", "beam.width=1", "--set", "Beam.Width=2"), ["twice"]),
        (("--policy", "best"), ["auto, search, values"]),
        (("--config", "absent.toml"), ["absent.toml", "oomdp config"]),
        (("--agent", "kool", "--set", "beam.width=1"), ["dynamics", "kool"]),
    ],
)
def test_a_wrong_setting_gets_one_line_and_leaves_nothing(given, words, oomdp):
    oomdp("train", *SHORT, *given, "--out", "run").refused(*words)
    assert not list(Path().glob("run/*.json"))


@given(st.sampled_from(sorted(settings())), st.floats() | st.integers() | st.text(max_size=6))
def test_any_value_is_taken_or_refused_with_its_range(key, value):
    try:
        config = changed(Config(), {key: value})
    except InputError as error:
        assert settings()[key].allowed in str(error)
    else:
        assert type(flattened(config)[key]) is type(settings()[key].default)


def test_play_changes_settings_for_itself_alone(oomdp):
    run = load_run(FIXTURES / "028dc81" / "steered")
    assert actions(run, config={"beam.horizon_1d": 2}) != actions(run)
    assert run.config == Config()
    oomdp("play", run.folder, "--set", "steered.shots=false").refused("only in training")
    oomdp("play", "pitfall", "--policy", "values").refused("no values")


def test_a_policy_forces_one_controller_in_play(oomdp):
    assert actions(ADVANTAGES, policy="values") == actions(ADVANTAGES)
    assert actions(ADVANTAGES, policy="search") != actions(ADVANTAGES)
    assert oomdp("why", ADVANTAGES, "--frame", 200, "--policy", "search", "--json").json["options"]
    assert oomdp("why", ADVANTAGES, "--frame", 200, "--json").json["choices"]


@pytest.mark.parametrize("policy", ["search", "values"])
def test_a_policy_forces_one_controller_in_training(policy, tmp_path):
    model = train("freeway", frames=7_000, policy=policy, out=tmp_path / "run").model
    assert bool(model.rulebook.network) == (policy == "values")
    assert bool(model.rulebook.moves) == (policy == "search")


def test_a_sweep_has_a_row_and_a_run_for_each_value(oomdp, monkeypatch):
    monkeypatch.setattr(running, "Workers", lambda *_, **__: Workers())
    monkeypatch.setattr(floor, "_TIMED_FRAMES", 50)
    profile = load_run(FIXTURES / "028dc81" / "steered").profile.text
    Path("short.toml").write_text("frame_limit = 200\n" + profile)
    common = "benchmark", "short.toml", "--frames", 4_200, "--seeds", 1, "--episodes", 1
    printed = oomdp(*common, "--set", "beam.width=1,2,4", "--set", "policy=search", "--out", "out")
    rows = [line.split("|")[1].strip() for line in printed.out.splitlines()[2:5]]
    assert rows == ["1", "2", "4"] and "beam.width" in Path("out/table.md").read_text()
    for width in (1, 2, 4):
        config = saved_config(f"out/beam.width={width}/runs/breakout-0")
        assert (config["beam.width"], config["policy"]) == (width, "search")
    monkeypatch.setattr(running, "run_trial", lambda *_: pytest.fail("a seed was run again"))
    options = {"frames": 4_200, "seeds": 1, "episodes": 1, "policy": "search", "out": "out"}
    found = benchmark("short.toml", config={"beam.width": [4, 2]}, **options)
    assert [row["settings"] for row in found["sweep"]] == [{"beam.width": 4}, {"beam.width": 2}]
    oomdp(*common, "--set", "beam.width=1,2", "--out", "out").refused("--set", "policy=search")
    oomdp(*common, "--out", "out").refused("other files")

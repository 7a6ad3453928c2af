"""The rules as the model, from the command line: `rules --out`, `play --rules`, `check`, `why`."""

import re
import shutil

import PIL.Image
import pytest

from oomdp.core.errors import InputWarning
from oomdp.dynamics.wording.phrases import evidence
from oomdp_lab import load_run, play, recorded, train, write_rules
from oomdp_lab.recipes import task_defaults
from oomdp_lab.runs.rules_file import with_rules
from oomdp_roms import load_profile
from places import FIXTURES

RULE = '[[rules]]\non = "touch"\nof = "ball"\n'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train("breakout", agent="dynamics", frames=9_000, out=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def text(run, tmp_path_factory):
    write_rules(run, path := tmp_path_factory.mktemp("rules") / "rules.toml")
    return path.read_text(encoding="utf-8")


def test_dynamics_is_the_default_for_every_game():
    assert task_defaults(None, "score", None).agent == "dynamics"
    assert task_defaults(load_profile("pong"), "score", None).agent == "dynamics"
    assert task_defaults(load_profile("pitfall"), "score", None).agent == "dynamics"


def test_every_law_and_rule_is_printed_with_its_count_and_given_as_data(run, oomdp):
    found = oomdp("rules", run.folder, "--json").json
    entries = [e for key in ("moves", "motions", "rules") for e in found["rulebook"][key]]
    assert all(any(evidence(e["count"]) in line for line in found["rules"]) for e in entries)
    assert any(re.match(r"paddle touches ball.*bounces back", line) for line in found["rules"])


def test_an_untrained_run_plays_by_the_file_exactly_as_the_trained_one(run, oomdp):
    assert oomdp("rules", run.folder, "--out", "new/r.toml").status == 0
    blank = train("breakout", frames=run.profile.discovery_frames + 1, out="blank")
    by_file = oomdp("play", blank.folder, "--rules", "new/r.toml", "--frames", 1500, "--json").json
    assert by_file == oomdp("play", run.folder, "--frames", 1500, "--json").json
    assert by_file["episodes"][0]["return"] >= 3
    oomdp("rules", run.folder, "--out", "new/r.toml").refused("exists")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace('on = "touch"', 'On = "Touch"').replace('"ball"\nr', '"BALL"\nr'),
    ],
    ids=["as written", "BOM and CRLF", "letter case"],
)
def test_the_file_holds_the_whole_rulebook(run, text, tmp_path, save):
    (tmp_path / "r.toml").write_bytes(save(text).encode())
    assert with_rules(run, tmp_path / "r.toml").model.rulebook == run.model.rulebook


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (RULE + "kills = 2", ["rule 1 (touch ball)", "kills", "from 0 to 1"]),
        (RULE + "kills = nan", ["rule 1", "kills", "from 0 to 1"]),
        (RULE + "kills = 14%", ["line", "a number as 0.25"]),
        (RULE + "kils = 1", ["rule 1", "did you mean 'kills'"]),
        (RULE + 'when = ["overlaping"]', ["rule 1", "did you mean 'overlapping'"]),
        (RULE.replace("ball", "bal"), ["rule 1 (touch bal)", "did you mean 'ball'"]),
        (RULE.replace("touch", "leaves"), ["rule 1", "add the key side"]),
        (RULE.replace("touch", "hits"), ["rule 1", '"shot" or "touch"']),
        ('[[moves]]\naxis = "x"\nactions = ["Lft"]', ["move 1", "did you mean 'Left'"]),
        ('[[motions]]\ncls = "ball"\nbounces = {up = 3}', ["motion 1 (ball)", '"top"']),
        ('[[motions]]\ncls = "ball"\nspread = [1]', ["motion 1", "spread", "list of 2"]),
        ('[cells]\nwalls = ["xyz"]', ["walls", "hex digits"]),
        ("[map.strides]\nlow = [3]", ["map.strides", "give a row"]),
        ('[map.entries]\n"a" = [1, 0, [[[125, 0], 1, 9]]]', ["map.entries", "side from 0 to 3"]),
        ('[gravity]\n[[primitives]]\naction = "Left"\nkind = "brings"', ["add the key where"]),
        ("[[rules]\n", ["line 2"]),
        (RULE + RULE.replace("rules", "Rules"), ["'rules' and 'Rules'"]),
        (RULE + 'when = ["rising", "not rising"]', ["rule 1", "keep one"]),
        ('[[meters]]\nmeter = "fuel"', ["meter 1", "unknown meter 'fuel'"]),
        ('[[rules]]\non = "falls"\nof = "ball"\nat = 1', ["rule 1", "add a [[meters]] entry"]),
    ],
)
def test_a_slip_in_the_file_names_the_rule_and_the_fix(run, oomdp, tmp_path, entry, words):
    (tmp_path / "r.toml").write_text(f"format = 1\n{entry}\n")
    oomdp("play", run.folder, "--rules", "r.toml").refused("r.toml", *words)


def test_a_file_that_is_cut_short_says_so(run, text, tmp_path):
    (tmp_path / "r.toml").write_text(text.partition("[body]")[0])
    with pytest.warns(InputWarning, match="cut short"):
        assert with_rules(run, tmp_path / "r.toml").model.rulebook.rules == run.model.rulebook.rules


def test_what_has_no_rules_to_write_or_read_is_refused(run, text, oomdp, tmp_path):
    kool = FIXTURES / "release-0.1" / "pitfall-kool"
    oomdp("rules", kool, "--out", "r.toml").refused("--agent dynamics")
    oomdp("why", kool, "--frame", 0).refused("--agent dynamics")
    oomdp("play", run.folder, "--rules", "none.toml").refused("not a file")
    oomdp("play", run.folder, "--rules", run.folder / "profile.toml").refused("is a profile")
    (tmp_path / "r.toml").write_text(text)
    oomdp("play", "pitfall", "--rules", "r.toml").refused("is of breakout")


def test_check_scores_the_model_and_notices_a_wrong_law(run, text, oomdp, tmp_path):
    good = oomdp("check", run.folder, "--frames", 1200, "--json").json
    assert good["frames"] == 1200 and set(good["player"]) == {"1", "8", "16"}
    assert good["player"]["1"]["close"] > 0.7 and good["classes"]["ball"]["forecasts"] > 10
    (tmp_path / "r.toml").write_text(re.sub(r"push = \S+", "push = 1.0", text))
    bad = oomdp("check", run.folder, "--frames", 1200, "--rules", "r.toml", "--json").json
    assert bad["known_but_wrong"] > 1.5 * good["known_but_wrong"]


def test_check_takes_any_model(first_screen, oomdp):
    printed = oomdp("check", first_screen.folder, "--frames", 300)
    assert printed.status == 0 and re.search(r"In 0 of those", printed.out)


def test_why_shows_the_decision_that_play_made(run, oomdp, tmp_path):
    moments = []
    play(run, frames=600, onlookers=[moments.append])
    falling = (m for m in moments if (b := m.transition.state.first("ball")) and 150 < b.y < 165)
    moment = next(falling)
    frame = moment.episode.frames - 1
    found = oomdp("why", run.folder, "--frame", frame, "--image", "why.png", "--json").json
    assert found["action"] == run.model.domain.name(moment.transition.action)
    assert len(found["options"]) > 2 and PIL.Image.open(tmp_path / "why.png").width >= 160
    reasons = {reason["rule"] for reason in found["options"][0]["reasons"]}
    assert reasons and reasons <= set(run.model.rules())
    assert "plan: " in oomdp("why", run.folder, "--frame", frame).out
    oomdp("why", run.folder, "--frame", -1).refused("--frame")


def test_the_report_has_frames_behind_rules_and_the_moments_before_deaths(run):
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    deaths = sum(len(episode.deaths) for episode in run.episodes)
    assert "An example from episode" in page and "Write all the laws and rules" in page
    assert page.count('class="lead-up"') >= min(deaths, 24) > 0


def test_why_names_the_reason_for_a_random_choice(run, oomdp, tmp_path):
    (tmp_path / "empty.toml").write_text("format = 1\n")
    printed = oomdp("why", run.folder, "--frame", 100, "--rules", "empty.toml").out
    assert "at random, because it has yet to learn what the actions do." in printed


def test_a_resumed_run_is_the_unbroken_one(run, tmp_path):
    class Killed(Exception):
        pass

    def kill(moment):
        if load_run(tmp_path / "a").episodes if moment.episode.actions == 20 else False:
            raise Killed

    with pytest.raises(Killed):
        train("breakout", agent="dynamics", frames=9_000, out=tmp_path / "a", onlookers=[kill])
    resumed = train("breakout", out=shutil.copytree(tmp_path / "a", tmp_path / "b"), resume=True)
    assert resumed.episodes == run.episodes and resumed.model.to_json() == run.model.to_json()


@pytest.mark.slow
def test_a_crash_between_checkpoints_changes_nothing_even_with_sticky_actions(tmp_path):
    """Only the first reset after a checkpoint seeds the emulator."""
    profile = tmp_path / "short.toml"
    profile.write_text("frame_limit = 100\n" + load_profile("breakout").text)
    frames = load_profile("breakout").discovery_frames + 1_000
    options = {"frames": frames, "sticky": 0.25, "noops": 30}
    starts = []

    def crash(moment):
        if moment.episode.actions == 1:
            starts.append(moment)
        if len(starts) == 8:
            raise MemoryError

    unbroken = train(profile, out=tmp_path / "unbroken", **options)
    with pytest.raises(MemoryError):
        train(profile, out=tmp_path / "broken", onlookers=[crash], **options)
    assert len(load_run(tmp_path / "broken").episodes) == 5
    resumed = train(profile, out=tmp_path / "broken", resume=True)
    assert list(recorded(resumed)) == list(recorded(unbroken))


def test_a_saved_run_of_format_1_opens_whole_and_resumes(tmp_path):
    """Its profile is a draft of format 2, with terrain and a meter."""
    folder = shutil.copytree(FIXTURES / "dynamics-format-1", tmp_path / "run")
    saved = load_run(folder)
    book = saved.model.rulebook
    assert book.moves and book.shots and book.meters and book.rules
    assert with_rules(saved, folder / "rules.toml").model.rulebook == book
    assert len(list(recorded(saved))) == sum(episode.actions for episode in saved.episodes)
    resumed = train("seaquest", out=folder, resume=True, frames=11_400)
    assert resumed.episodes[: len(saved.episodes)] == saved.episodes
    ticks = [run.model.to_json()["common"]["ticks"] for run in (saved, resumed)]
    assert ticks[1] == pytest.approx(ticks[0] + 100, abs=2)

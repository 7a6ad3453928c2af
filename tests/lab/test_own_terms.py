"""A user's terms and a profile's relations, through the commands."""

import sys
from pathlib import Path

import numpy as np
import pytest

import oomdp as core
from oomdp import BoxRelation, InputError, Predicate
from oomdp_lab import load_run, play, train
from oomdp_roms import load_profile
from oomdp_roms.console import Emulator
from oomdp_roms.profile import parse_profile
from oomdp_roms.writing import grown

MINE = """
from oomdp import BoxRelation, Predicate, Relation

LEVEL = Predicate("level", "passenger", lambda taxi, other: taxi.y == other.y)
NEAR = BoxRelation("near", gap=(0, 2))
TERMS, TURNED, FEWER = [LEVEL, NEAR], [NEAR, LEVEL], [NEAR]
TYPO = [Relation("tuch_E", "wall")]
BROKEN = [Predicate("broken", "wall", lambda taxi, other: 1 / 0)]
FUNCTION = [Predicate("high", "ball", lambda player, other: other.y < 50)]
NUMBER = 3
"""
TAXI = "train", "taxi", "--out", "run", "--frames"
PITFALL = load_profile("pitfall").text
ABOVE = "over = { dy = [1, 80], gap_x = [-inf, 70] }"


@pytest.fixture
def mine(oomdp, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(MINE)
    yield
    sys.modules.pop("mine", None)


def with_relations(*lines, text=PITFALL):
    return "\n".join([text, "[relations]", *lines, ""])


def test_a_run_records_its_terms_and_never_imports_them_by_itself(oomdp, mine):
    assert oomdp(*TAXI, 100, "--terms", "mine:TERMS").status == 0
    del sys.modules["mine"]
    commands = (
        ("play", "run"),
        ("rules", "run"),
        ("abstract", "run", "--output", "level(taxi, passenger)"),
        (*TAXI, 200, "--resume"),
    )
    for command in commands:
        oomdp(*command).refused("level(taxi, passenger)", "--terms", "give that again")
    assert "mine" not in sys.modules
    for command in commands:
        oomdp(*command, "--terms", "mine:FEWER").refused("give the same")
        assert oomdp(*command, "--terms", "mine:TURNED").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("taxi", "--terms", "mine:TYPO"), ("mine:TYPO", "did you mean 'touch_E'")),
        (("taxi", "--terms", "mine:BROKEN"), ("broken(taxi, wall)", "Zero", "mine.py, line 8")),
        (("taxi", "--terms", "mine:NUMBER"), ("is no list",)),
        (("taxi", "--terms", "mine:ABSENT"), ("was not found",)),
        (("taxi", "--terms", "mine:TERMS", "--agent", "q-learning"), ("has no terms",)),
        (("pong", "--terms", "mine:FUNCTION"), ("high(", "under [relations]")),
    ],
)
def test_bad_terms_are_refused_and_leave_no_run(oomdp, mine, arguments, words):
    oomdp("train", *arguments, "--out", "run").refused(*words)
    assert not Path("run/run.json").exists()


def test_terms_are_for_a_run_that_had_them_or_that_only_recorded(oomdp, mine):
    assert oomdp(*TAXI, 100).status == 0
    oomdp("play", "run", "--terms", "mine:TERMS").refused("trained without --terms")
    assert oomdp("train", "taxi", "--agent", "rmax", "--frames", 300, "--out", "raw").status == 0
    found = oomdp("abstract", "raw", "--output", "taxi.x", "--terms", "mine:TERMS", "--json").json
    assert any("level(taxi, passenger)" in names for names in found["terms"].values())


def test_terms_given_in_python_reach_the_model_of_a_cartridge(tmp_path):
    terms = [Predicate("behind", "hole", lambda harry, hole: hole.x < harry.x)]
    run = train("pitfall", task="first-screen", frames=600, terms=terms, out=tmp_path)
    assert "behind(harry, hole)" in run.model.terms.names
    assert load_run(tmp_path, terms=terms).model.rules() == run.model.rules()
    assert play(tmp_path, terms=terms, frames=40)[0].frames
    with pytest.raises(InputError, match="attribute of harry 'directon'; did you mean 'direction'"):
        train("pitfall", terms=[core.Test("harry", "directon", "left")], out=tmp_path / "typo")


def test_a_profiles_relation_is_a_term_with_every_other_class_and_survives_growth():
    profile = parse_profile("\ufeff" + with_relations(ABOVE).replace("\n", "\r\n"))
    assert profile.relations == (BoxRelation("over", dy=(1, 80), gap_x=(-np.inf, 70)),)
    added = set(profile.domain.terms) - set(load_profile("pitfall").domain.terms)
    assert added == {("over", cls) for cls in profile.domain.classes if cls != "harry"}
    assert grown(profile, profile.appearance).domain == profile.domain


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("over = { gapx = [0, 1] }", "relations.over: unknown key 'gapx'; did you mean 'gap_x'"),
        ("over = { DX = [0, 1] }", "did you mean 'dx'"),
        ("over = { dx = [8, -8] }", "relations.over.dx: .* put the lesser number first"),
        ("over = { dx = 8 }", "relations.over.dx: is no range"),
        ("over = {}", "relations.over: has no range"),
        ('over = "mine:function"', "relations.over: .* write a table of ranges"),
        ("touch_e = { dx = [0, 1] }", "built-in name"),
        ('"a b" = { dx = [0, 1] }', "cannot name a relation"),
        ("a = { dx = [0, 1] }\nA = { dx = [0, 2] }", "defined twice"),
    ],
)
def test_a_mistake_under_relations_is_named(line, message):
    with pytest.raises(InputError, match=message):
        parse_profile(with_relations(line))


def test_a_runs_relations_may_not_be_edited(oomdp):
    train("pitfall", task="first-screen", frames=100, out="run")
    Path("run/profile.toml").write_text(with_relations(ABOVE))
    oomdp("rules", "run").refused("edited in relations")


def test_detect_lists_the_terms_that_hold(oomdp):
    console = Emulator("pitfall")
    np.save("shot.npy", console.screen())
    Path("mine.toml").write_text(with_relations(ABOVE))
    assert "terms" not in oomdp("detect", "mine.toml", "shot.npy", "--json").json
    terms = oomdp("detect", "mine.toml", "shot.npy", "--terms", "--json").json["terms"]
    assert "over(harry, ladder)" in terms and "over(harry, log)" not in terms
    assert "over(harry, ladder)" in oomdp("detect", "mine.toml", "shot.npy", "--terms").out


def test_the_default_agent_keeps_a_profiles_relation_and_why_shows_it(oomdp):
    Path("mine.toml").write_text(
        with_relations("ahead = { dy = [-inf, -1] }", text=load_profile("freeway").text)
    )
    assert oomdp("train", "mine.toml", "--frames", 5000, "--out", "run").status == 0
    terms = oomdp("why", "run", "--frame", 60, "--json").json["terms"]
    assert any(term.startswith("ahead(chicken, ") for term in terms)
    assert oomdp("rules", "run", "--out", "rules.toml").status == 0
    with Path("rules.toml").open("a") as file:
        cls = next(term for term in terms if term.startswith("ahead")).split()[-1][:-1]
        file.write(f'\n[[advantages]]\npress = ["up"]\nwhen = ["ahead({cls}) >= 1"]\nworth = 9\n')
    why = oomdp("why", "run", "--frame", 60, "--rules", "rules.toml").out
    assert f"if ahead(chicken, {cls}) holds: pressing up is better" in why

"""`rules`, `check` and the report say what chooses a run's actions, and mark what is unused."""

import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import msgspec
import pytest

from oomdp import Dynamics
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.wording import sentence
from oomdp_lab import load_run, play
from oomdp_lab.runs.rule_usage import UNUSED_HEADING, rule_usage
from oomdp_lab.views.report import write_report
from places import FIXTURES

BOXING = FIXTURES / "028dc81" / "advantages"


@pytest.fixture(scope="module")
def run():
    return load_run(BOXING)


def test_rules_lists_every_advantage_before_the_unused_laws(run, oomdp):
    book, text = run.model.rulebook, oomdp("rules", BOXING).out
    used, unused = text.split(UNUSED_HEADING, 1)
    assert text.startswith("This run plays by advantages") and len(book.advantages) > 12
    assert all(sentence(advantage, "player") in used for advantage in book.advantages)
    assert book.rules and all(sentence(rule, "player") in unused for rule in book.rules)
    found = oomdp("rules", BOXING, "--json").json
    assert found["plays_by"] == "advantages"
    assert len(found["rules"]) == len(book.advantages) + len(book.moves) + 1  # and its range


def test_play_is_the_same_without_what_is_marked_unused(run):
    book, stripped = run.model.rulebook, Dynamics(run.model.domain)
    stripped.rulebook = Rulebook(
        format=book.format, advantages=book.advantages, moves=book.moves, body=book.body
    )
    (without,), (whole,) = (play(r, frames=1_500) for r in (replace(run, model=stripped), run))
    assert (without.timeline, without.actions) == (whole.timeline, whole.actions)


def test_the_report_says_first_what_decides(run, tmp_path):
    write_report(replace(run, folder=tmp_path))
    page = unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    used, unused = page.split(f"{UNUSED_HEADING}</h2>")
    assert "<p><strong>This run plays by advantages" in used.split("<nav")[0]
    assert len(re.findall(" is (?:better|worse) by ", used)) == len(run.model.rulebook.advantages)
    assert "player touches" in unused and "player touches" not in used


def test_check_says_that_it_scores_unused_laws(oomdp):
    first, second, *_ = oomdp("check", BOXING, "--frames", 100).out.splitlines()
    assert "plays by advantages" in first and "unused laws" in second


def test_an_edit_of_an_unused_law_is_named(oomdp):
    oomdp("rules", BOXING, "--out", "r.toml")
    command = "play", BOXING, "--rules", "r.toml", "--frames", 50
    assert oomdp(*command).err == ""
    text = Path("r.toml").read_text(encoding="utf-8")
    assert re.search(r"# UNUSED: .*\n\[\[rules\]\]", text)
    Path("r.toml").write_text(text + '[[rules]]\non = "touch"\nof = "*"\nkills = 1\n')
    printed = oomdp(*command)
    assert printed.status == 0 and "differs from the run in rules, but" in printed.err


def test_a_users_planner_leaves_the_advantages_unused(run):
    usage = rule_usage(replace(run, settings=msgspec.structs.replace(run.settings, planner="a:B")))
    assert usage.plays_by == "planner" and "a:B" in usage.summary
    ((_, lines),) = usage.unused
    assert len(lines) == len(run.model.rulebook.advantages)


def test_a_run_that_plans_uses_all_its_rules():
    shipped = load_run("pitfall")
    usage = rule_usage(shipped)
    used = [line for _, lines in usage.used for line in lines]
    assert (usage.plays_by, used, usage.unused) == ("rules", shipped.model.rules(), [])

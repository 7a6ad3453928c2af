"""A wrong value anywhere in a rules file gets one line, and never a traceback."""

import tomllib
from pathlib import Path

import pytest
import tomlkit

from oomdp import InputError
from oomdp_lab import load_run, write_rules
from oomdp_lab.runs.rules_file import with_rules
from places import FIXTURES

PINNED = FIXTURES / "028dc81"
WRONG_VALUES = "text", 7, -1.5, True, [], ["text"], [[7]], {"key": 7}


def variants(value):
    """Copies of `value` with one wrong part. Of a list of entries, only the first is kept."""
    yield from WRONG_VALUES
    if isinstance(value, dict):
        is_map = len(value) > 20
        for key in list(value)[: 1 if is_map else None]:
            rest = {} if is_map else value
            yield from (rest | {key: wrong} for wrong in variants(value[key]))
    elif isinstance(value, list):
        for i, item in enumerate(value[:4]):
            yield from ([*value[:i], wrong, *value[i + 1 : 5]] for wrong in variants(item))
            if isinstance(item, dict):
                break


@pytest.mark.filterwarnings("ignore:.*cut short")
@pytest.mark.parametrize("name", ["platformer", "steered"])
def test_any_value_of_the_wrong_type_is_refused_in_one_line(name, tmp_path):
    run, path, messages = load_run(PINNED / name), tmp_path / "r.toml", []
    book = tomllib.loads((PINNED / f"{name}-rules.toml").read_text(encoding="utf-8"))
    for key, value in book.items():
        for wrong in variants(value[:1] if isinstance(value, list) else value):
            path.write_text(tomlkit.dumps({"format": 1} | {key: wrong}), encoding="utf-8")
            try:
                with_rules(run, path)
            except InputError as error:
                messages.append(str(error))
    assert len(messages) > 200
    assert all(text.startswith(f"{path}: ") and "\n" not in text for text in messages)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[map]\ntransient = "water"', ["map.transient", "a list in [ ], each item text"]),
        ("[map]\nstrides = {179 = 3}", ["map.strides", "a list in [ ]", "whole number"]),
        ('[map.rooms]\n"0 0" = 3', ["map.rooms", "a list in [ ] of look, kinds"]),
        ('[[solids]]\ncolour = "green"\nclearance = [1, 1]', ["solid 1", "colour", "#RRGGBB"]),
        ("[gravity]\nfalls = 1e-9", ["gravity.falls", "from 0.5 to 1,000"]),
    ],
)
def test_the_line_says_how_to_write_the_value(oomdp, text, words):
    Path("r.toml").write_text(f"format = 1\n{text}\n")
    oomdp("play", "pitfall", "--rules", "r.toml").refused("r.toml", *words)


def test_only_a_file_that_can_be_read_is_written(tmp_path, monkeypatch):
    run = load_run(PINNED / "steered")
    write_rules(run, first := tmp_path / "first.toml")
    monkeypatch.setattr("oomdp_lab.runs.rules_file.MAX_BYTES", first.stat().st_size)
    assert with_rules(run, first).model.rulebook == run.model.rulebook
    monkeypatch.setattr("oomdp_lab.runs.rules_file.MAX_BYTES", first.stat().st_size - 1)
    with pytest.raises(InputError, match="would refuse to read"):
        write_rules(run, tmp_path / "second.toml")
    assert list(tmp_path.iterdir()) == [first]

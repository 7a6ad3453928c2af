"""The cache of drafts and slot counts."""

import multiprocessing
import os
import time
from types import SimpleNamespace

import pytest

from oomdp.core.errors import InputWarning
from oomdp_roms import AtariEnv, cache, defaults, load_profile
from oomdp_roms.cache import cached


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_tests_have_a_cache_of_their_own(tmp_path_factory):
    assert cache.folder().is_relative_to(tmp_path_factory.getbasetemp())


def test_an_entry_lasts_until_its_key_or_the_code_changes(folder, monkeypatch):
    assert [cached("x", key, text.strip) for key, text in zip((1, 1, 2), "abc")] == [*"aac"]
    monkeypatch.setattr(cache, "code_digest", lambda: "another")
    assert cached("x", 1, lambda: "d") == "d"


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"", lambda b: b"\xff" + b])
def test_a_damaged_entry_is_made_again(folder, damage):
    cached("x", 1, lambda: "old")
    (path,) = folder.glob("*.txt")
    path.write_bytes(damage(path.read_bytes()))
    assert cached("x", 1, lambda: "new") == cached("x", 1, lambda: "newer") == "new"


def test_a_cache_that_cannot_be_written_only_warns(folder):
    folder.write_text("a file")
    with pytest.warns(InputWarning, match=cache.FOLDER_VARIABLE):
        assert cached("x", 1, lambda: "made") == "made"
    assert folder.read_text() == "a file"


def slow_process_id(_):
    return cached("x", 1, lambda: time.sleep(0.2) or str(os.getpid()))


def test_of_workers_that_start_at_once_one_makes_the_entry(folder):
    with multiprocessing.get_context("fork").Pool(3) as pool:
        assert len(set(pool.map(slow_process_id, range(3), chunksize=1))) == 1


def test_each_mode_and_difficulty_is_drafted_once(folder, monkeypatch):
    calls = []

    def discover(game, *, mode, difficulty, **_):
        calls.append((game, mode, difficulty))
        return SimpleNamespace(profile=load_profile("pong"))

    monkeypatch.setattr(defaults, "discover", discover)
    for options in ({}, {"sticky": 0.25}, {"mode": 1}, {"difficulty": 1}):
        AtariEnv("Tennis", **options)
    assert calls == [("tennis", None, None), ("tennis", 1, None), ("tennis", None, 1)]

"""A checkpoint is all or nothing, and resuming never takes frames away."""

import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from oomdp import InputError
from oomdp_lab import load_run, recorded, train
from oomdp_lab.runs.files import sole_writer
from oomdp_lab.runs.run import FILES, PROGRESS_FILES


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


def test_a_run_killed_at_any_point_of_saving_resumes_as_an_unbroken_one(tmp_path, monkeypatch):
    """A copy of the folder, made just after a rename, is what a kill at that moment would leave."""
    game, whole, killed = "pitfall", tmp_path / "whole", []
    options = {"task": "first-screen", "frames": 700}

    def rename_and_copy(source, target, rename=Path.replace):
        rename(source, target)
        killed.append(shutil.copytree(whole, tmp_path / f"killed-{len(killed)}"))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", rename_and_copy)
        unbroken = train(game, out=whole, **options)
    assert len(unbroken.episodes) > 1

    # The first checkpoint has one file fewer than the others, and each file is renamed twice.
    first_two_checkpoints = killed[: 4 * len(FILES)]
    for folder in first_two_checkpoints:
        if (folder / "run.json").exists():
            saved = load_run(folder)
            assert len(recorded(saved)) == sum(episode.actions for episode in saved.episodes)
        train(game, out=folder, resume=True, **options)
        assert contents(folder) == contents(whole), folder.name
        assert {path.name for path in folder.iterdir()} <= {*FILES, *PROGRESS_FILES, ".lock"}


def test_a_budget_below_the_frames_already_used_is_refused(oomdp):
    command = "train", "taxi", "--out", "run", "--frames"
    oomdp(*command, 50)
    oomdp(*command, 10, "--resume").refused("--frames is 10", "used 50")
    assert load_run("run").settings.frames == 50
    assert oomdp(*command, 50, "--resume", "--json").json["frames"] == 50


def test_a_lock_is_released_before_it_is_removed(tmp_path, monkeypatch):
    def unlink_if_free(path, unlink=Path.unlink, **options):
        with FileLock(path, blocking=False):
            pass
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink_if_free)
    with pytest.raises(InputError), sole_writer(tmp_path / "new"):
        raise InputError("bad input")
    assert not (tmp_path / "new").exists()

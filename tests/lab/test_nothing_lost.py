"""A full disk, a second writer, a signal or a dead worker costs no finished result."""

import csv
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from glob import glob
from pathlib import Path

import pytest

from oomdp_lab import load_run
from oomdp_lab.experiments import Arm, Experiment, Trial, run_experiment
from oomdp_roms import load_profile
from places import HELPERS

OOMDP = Path(sys.executable).with_name("oomdp")
TAXI = ("train", "taxi", "--agent", "rmax", "--out", "run", "--frames")


@contextmanager
def started(*arguments, until, **environment):
    """The command in a process of its own, once `until` holds."""
    environment |= {"PYTHONPATH": os.pathsep.join([str(HELPERS), *sys.path])}
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | environment}
    with subprocess.Popen([OOMDP, *map(str, arguments)], **options) as process:
        try:
            while not until():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


@contextmanager
def disk_full_at(size):
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


@pytest.mark.parametrize("name", ["v.webm", "v.mp4"])
def test_a_full_disk_keeps_the_old_video(oomdp, first_screen, name):
    assert oomdp("play", first_screen.folder, "--video", name).status == 0
    good = Path(name).read_bytes()
    with disk_full_at(20_000):
        printed = oomdp("play", first_screen.folder, "--video", name)
    printed.refused(name, "make room")
    assert [path.read_bytes() for path in Path().iterdir()] == [good]


def test_a_full_disk_keeps_the_last_checkpoint(oomdp):
    oomdp(*TAXI, 50)
    with disk_full_at(max(path.stat().st_size for path in Path("run").iterdir())):
        printed = oomdp(*TAXI, 400, "--resume")
    assert printed.status == 2 and "Traceback" not in printed.err
    assert all(words in printed.err.splitlines()[-1] for words in ("run/", "--resume"))
    assert load_run("run").frames >= 50 and not list(Path("run").glob("*.part"))
    assert oomdp(*TAXI, 400, "--resume", "--json").json["frames"] == 400


def test_a_second_writer_is_refused_and_a_killed_one_leaves_no_lock(oomdp):
    with started(*TAXI, 10**8, until=Path("run/model.json").exists):
        oomdp(*TAXI, 10**8, "--resume").refused("another process")
    assert oomdp(*TAXI, load_run("run").frames + 5, "--resume").status == 0


def test_sigterm_saves_the_episode_under_way(oomdp):
    train = "train", "pitfall", "--out", "run", "--env", "foreign_envs:Signs-v0"
    with started(*train, until=Path("playing").exists) as process:
        process.terminate()
        assert process.wait() == 143 and "--resume" in process.stderr.read()
    oomdp(*train[:4], "--resume").refused("--env foreign_envs:Signs-v0", "again")
    run = load_run("run")
    assert run.frames >= 100 and run.episodes[-1].cut
    result = oomdp(*train, "--resume", "--frames", run.frames + 50, "--json").json
    assert len(result["episodes"]) == len(run.episodes) + 1


def test_sigterm_in_play_keeps_the_old_video_and_leaves_no_temporary_folder(oomdp):
    Path("v.webm").write_bytes(b"good")
    Path("tmp").mkdir()
    command = "play", "pitfall", "--video", "v.webm"
    # Path.glob would raise if the ROM's temporary folder vanished under it.
    has_begun = partial(glob, "tmp/*/video*")
    with started(*command, until=has_begun, TMPDIR="tmp") as process:
        process.terminate()
        assert process.wait() == 143
    assert Path("v.webm").read_bytes() == b"good" and not any(Path("tmp").iterdir())


def test_a_second_ctrl_c_gets_out_of_an_env_that_hangs(oomdp):
    train = "train", "pitfall", "--out", "run", "--env", "foreign_envs:Hangs-v0"
    with started(*train, until=Path("playing").exists) as process:
        for _ in range(2):
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert load_run("run").episodes == []


def test_an_experiments_table_keeps_every_finished_seed(oomdp):
    oomdp("experiment", "taxi", "--agent", "occam", "--seeds", 2, "--out", "x")
    oomdp("experiment", "taxi", "--agent", "dshp", "--seeds", 1, "--out", "x")
    asked = oomdp("experiment", "taxi", "--agent", "occam", "--seeds", 1, "--out", "x", "--json")
    assert [r["seeds"] for r in asked.json["results"].values()] == [[0]]
    rows = csv.DictReader(Path("x/results.csv").read_text().splitlines())
    assert {row["agent"]: row["seeds"] for row in rows} == {"occam": "2", "dshp": "1"}


def test_a_dead_worker_costs_its_own_seed_alone(tmp_path):
    def trial(seed):
        if seed == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return Trial(seed)

    summary = run_experiment(Experiment("x", "", {"a": Arm(trial, 4)}), jobs=2, out=tmp_path)
    assert summary["results"]["a"]["runs"] == [0, 2, 3]
    assert summary["failed"] == [{"agent": "a", "seed": 1, "error": "its process died"}]


def test_a_reader_that_has_gone_is_no_error():
    for command in ("games", "--help"):
        with subprocess.Popen([OOMDP, command], stdout=subprocess.PIPE) as process:
            process.stdout.close()
        assert process.returncode == 0


def test_names_that_the_terminal_cannot_show_are_escaped(oomdp):
    text = load_profile("pitfall").text.replace("classes.harry", 'classes."harry"')
    Path("mine.toml").write_text(text.replace('"harry"', '"哈利"'), encoding="utf-8")
    oomdp("train", "mine.toml", "--task", "first-screen", "--frames", 300, "--out", "run")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([OOMDP, "rules", "run"], capture_output=True, env=environment)
    assert done.returncode == 0 and rb"\u54c8\u5229.x" in done.stdout

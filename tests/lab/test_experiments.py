"""The experiment runner."""

import csv
import json
import os
import secrets
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from oomdp_lab.experiments import Arm, Experiment, Trial, run_experiment
from oomdp_lab.experiments.workers import Workers

QUICK = ("experiment", "taxi", "--agent", "occam", "--seeds", 4, "--json")


def test_any_number_of_workers_gives_the_same_table_and_plot(oomdp):
    one, two = (oomdp(*QUICK, "--jobs", jobs, "--out", jobs).json["results"] for jobs in (1, 2))
    assert one == two and len(set(one["occam"]["runs"])) > 1
    assert one["occam"]["ci95"][0] < one["occam"]["mean"] < one["occam"]["ci95"][1]
    (row,) = csv.DictReader(Path("2/results.csv").read_text().splitlines())
    assert float(row["mean"]) == one["occam"]["mean"]
    assert json.loads(Path("2/results.json").read_text())["results"] == one
    assert Path("2/plot.png").read_bytes().startswith(b"\x89PNG")


def test_finished_seeds_outlive_a_failure_and_an_interruption(tmp_path, capsys):
    interrupt = tmp_path / "interrupt"

    def trial(seed):
        print(seed)
        if seed == 1:
            raise ZeroDivisionError("oops")
        if seed == 3 and interrupt.exists():
            raise KeyboardInterrupt
        return Trial(10.0 * seed)

    experiment = Experiment("mine", "tens", {"../$x$": Arm(trial, 5)})
    interrupt.touch()
    with pytest.raises(KeyboardInterrupt):
        run_experiment(experiment, out=tmp_path / "out")
    interrupt.unlink()
    summary = run_experiment(experiment, out=tmp_path / "out")
    assert capsys.readouterr().out.split() == list("0123134")
    assert summary["results"]["../$x$"]["runs"] == [0, 20, 30, 40]
    assert summary["failed"] == [{"agent": "../$x$", "seed": 1, "error": "ZeroDivisionError: oops"}]


def test_names_are_text_in_the_csv_and_numbers_are_numbers(tmp_path):
    arms = {"=1+1": Arm(lambda seed: Trial(-2, {"@extra": 1}), 2)}
    summary = run_experiment(Experiment("x", "", arms), out=tmp_path)
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (row["agent"], row["mean"], row["'@extra"]) == ("'=1+1", "-2.0", "1.0")
    assert summary["results"]["=1+1"]["ci95"] is None


def test_a_worker_gives_opencv_one_thread(monkeypatch):
    def threads():
        import cv2

        return cv2.getNumThreads()

    monkeypatch.delenv("OPENCV_FOR_THREADS_NUM", raising=False)
    assert list(Workers(isolated=True).run([threads])) == [(0, 1)]


def test_stopping_cancels_rays_tasks_and_keeps_the_callers_connection(monkeypatch):
    ray = Mock()
    ray.is_initialized.return_value = True
    ray.remote.return_value.return_value.remote.side_effect = ["first", "second", "third"]
    ray.wait.side_effect = lambda tasks: (tasks[:1], tasks[1:])
    monkeypatch.setitem(sys.modules, "ray", ray)
    results = Workers(ray="auto").run([int, int, int])
    next(results)
    results.close()
    assert [call.args for call in ray.cancel.call_args_list] == [("second",), ("third",)]
    ray.shutdown.assert_not_called()


def test_atari_seeds_go_through_it_too(oomdp, first_screen):
    result = oomdp("experiment", "pitfall-first-screen", "--seeds", 1, "--json").json
    assert result["results"]["doormax"]["runs"] == [first_screen.frames]


def test_bad_input(oomdp):
    oomdp("experiment", "taxy").refused("did you mean 'taxi'")
    oomdp("experiment", "taxi", "--agent", "okam").refused("occam")
    oomdp("experiment", "taxi", "--seeds", 0).refused("--seeds")
    oomdp("experiment", "taxi", "--jobs", 0).refused("--jobs")
    oomdp("experiment", "taxi", "--ray", "nonsense").refused("--ray")
    assert not Path("runs").exists()
    oomdp(*QUICK, "--out", "kept")
    oomdp("experiment", "goldmine", "--out", "kept").refused("holds the experiment taxi")
    Path("kept/seeds/occam.1.json").write_text("{")
    oomdp(*QUICK, "--out", "kept").refused("occam.1.json")


@pytest.mark.slow
def test_a_local_ray_cluster_gives_the_same_results(oomdp):
    pytest.importorskip("ray")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Without the second setting, Ray swaps the loopback address for the machine's own.
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    settings |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}
    environment, folder = os.environ | settings, Path(sys.executable).parent
    head = [folder / "ray", "start", "--head", "--block", "--node-ip-address=127.0.0.1"]
    head += [f"--port={port}", "--disable-usage-stats", "--include-dashboard=false"]
    head += ["--num-cpus=2", "--num-gpus=0", "--object-store-memory=100000000"]
    options = {"env": environment | {"PYTHONUNBUFFERED": "1"}, "text": True}
    with subprocess.Popen(head, stdout=subprocess.PIPE, **options) as cluster:
        try:
            assert any("Ray runtime started" in line for line in cluster.stdout)
            command = [folder / "oomdp", *map(str, QUICK), "--ray", f"127.0.0.1:{port}"]
            done = subprocess.run(
                [*command, "--out", "ray"], capture_output=True, timeout=120, **options
            )
        finally:
            cluster.terminate()
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["results"] == oomdp(*QUICK).json["results"]

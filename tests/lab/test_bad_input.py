"""Bad input gets exit 2 and one line, and leaves nothing behind."""

import shutil
import zipfile
from pathlib import Path

import pytest

from oomdp_roms.cartridge import read_rom

TRAIN = ("train", "pitfall", "--task", "first-screen", "--frames", 40)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("pitfall.bin", read_rom("pitfall"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (Path.touch, "empty"),
        (Path.mkdir, "folder"),
        (zipped, "zip"),
        (lambda path: path.write_bytes(read_rom("pitfall")[:2048]), "cut short"),
        (lambda path: path.write_bytes(read_rom("pong")), "is pong"),
    ],
)
def test_a_bad_rom(oomdp, make, cause):
    make(Path("pitfall.bin"))
    oomdp(*TRAIN, "--rom", "pitfall.bin").refused(cause)
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", ["pong.bin", "Pitfall! (1982) é.A26", "x.zip"])
def test_a_good_rom_works_under_any_name(oomdp, name):
    Path(name).write_bytes(read_rom("pitfall"))
    assert oomdp(*TRAIN, "--rom", name, "--json").json["frames"] == 40


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--agent", "dormax"), ("did you mean 'doormax'",)),
        (("--task", "first"), ("first-screen",)),
        (("--frames", 0), ("--frames",)),
        (("--frames", "many"), ("--frames",)),
        (("--seed", -1), ("--seed",)),
        (("--sticky", 1.5), ("--sticky",)),
        (("--sticky", "nan"), ("--sticky",)),
        (("--noops", -1), ("--noops",)),
        (("--nonsense",), ("--nonsense",)),
        (("--resume",), ("no run to resume",)),
        (("--env", "Nowhere-v0"), ("could not be made",)),
        (("--env", "ALE/Pong-v5"), ("not pitfall",)),
        (("--env", "foreign_envs:Plain-v0", "--sticky", 0.25), ("--sticky",)),
        (("--env", "foreign_envs:Actions-v0"), ("18",)),
        (("--env", "foreign_envs:Grey-v0"), ("RGB",)),
        (("--env", "foreign_envs:NoLives-v0"), ("lives",)),
    ],
)
def test_a_bad_option(oomdp, options, words):
    oomdp(*TRAIN, *options).refused(*words)
    assert not Path("runs").exists()


def test_an_env_that_fails_in_play(oomdp, first_screen):
    oomdp("play", first_screen.folder, "--env", "foreign_envs:Raises-v0").refused("broken")


def test_a_games_name(oomdp):
    oomdp("train", "pitfal").refused("did you mean 'pitfall'")
    oomdp("train", "missing.toml").refused("not a file")
    for i, name in enumerate(["Pitfall", "ALE/Pitfall-v5"]):
        assert oomdp("train", name, *TRAIN[2:], "--out", i).status == 0
    assert "pitfall" in oomdp("games", "--json").json["profiles"]


def test_a_run_is_not_overwritten_or_resumed_as_another(oomdp):
    assert oomdp(*TRAIN).status == 0
    oomdp(*TRAIN).refused("exists already", "--resume")
    oomdp(*TRAIN, "--resume", "--noops", 3).refused("noops 0, not 3")


@pytest.mark.parametrize("name", ["run.json", "model.json", "episodes.jsonl", "profile.toml"])
@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 3], lambda b: b"\xff[]", None])
def test_a_damaged_run(oomdp, first_screen, name, damage):
    path = shutil.copytree(first_screen.folder, Path("run")) / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    oomdp("play", "run").refused(name)


def test_a_run_from_a_newer_version(oomdp, first_screen):
    path = shutil.copytree(first_screen.folder, Path("run")) / "model.json"
    path.write_text('{"format": 99}')
    oomdp("rules", "run").refused("newer version")


@pytest.mark.parametrize(
    "options", [("--video", "a.txt"), ("--video", "no/a.webm"), ("--episodes", 0)]
)
def test_a_bad_option_to_play(oomdp, first_screen, options):
    oomdp("play", first_screen.folder, *options).refused(options[0])

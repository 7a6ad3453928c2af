"""Training a run, from nothing or from its last checkpoint."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from oomdp import InputError, Kool
from oomdp_agents import KwikRmax
from oomdp_lab.recipes import Game, find_game, new_model, open_env, task_defaults
from oomdp_lab.runs.episodes import Moment, Onlooker, run_episode
from oomdp_lab.runs.recording import Recorder
from oomdp_lab.runs.run import Run, has_checkpoint, is_vacant, load_run
from oomdp_lab.runs.settings import Settings
from oomdp_lab.views.sprites import gather
from oomdp_roms import AtariEnv, Profile
from oomdp_roms.discovery import FRAMES, MIN_FRAMES, discover
from oomdp_roms.profile import NoProfileError

# An attempt at one screen is given up after this long. It is cheaper to start again than to
# try every unknown move in a dead end.
_ATTEMPT_FRAMES = 600
_STREAK = 20


def train(
    game: str | Path,
    *,
    out: str | Path | None = None,
    resume: bool = False,
    onlookers: Sequence[Onlooker] = (),
    **options: Any,
) -> Run:
    """Train on `game`, and keep the run in the folder `out`.

    `options` are those of `oomdp train`: task, agent, frames, seed, sticky, noops, rom and env.
    A game with no profile is discovered first, out of the same frames.
    Ctrl-C saves the run and then raises KeyboardInterrupt.
    """
    run = prepare(game, out, resume, options)
    continue_run(run, onlookers)
    return run


def prepare(game: str | Path, out: str | Path | None, resume: bool, options: dict[str, Any]) -> Run:
    """The run that the options name, new or loaded. Nothing is written yet."""
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: given[name].lower() for name in ("task", "agent") if name in given}
    given |= {"rom": str(Path(given["rom"]).absolute())} if "rom" in given else {}
    found: Game | None = None
    try:
        found = find_game(game)
        name = found.game
    except NoProfileError as error:
        name = error.game
    task = given.get("task", "score")
    defaults: dict[str, Any] = {"game": name, "task": task}
    defaults |= task_defaults(found, task, given.get("agent"))._asdict()
    settings = Settings(**defaults | given)
    folder = Path(out or Path("runs", f"{name}-{task}-{settings.agent}-{settings.seed}"))
    if resume and (folder / "run.json").is_file() and has_checkpoint(folder):
        run = _reopen(load_run(folder), {"game": name} | given)
        if isinstance(found, Profile) and Path(game).is_file() and not _alike(found, run.profile):
            raise InputError(
                f"{folder} was trained with another profile than {game}; "
                f"resume with {folder / 'profile.toml'}, or start another run"
            )
        return run
    if (
        resume
        and not (folder / "run.json").is_file()
        and not (folder.is_dir() and is_vacant(folder))
    ):
        raise InputError(f"{folder} holds no run to resume; check --out, or leave out --resume")
    if not resume and not is_vacant(folder):
        raise InputError(f"{folder} exists already; add --resume to go on, or choose another --out")
    found = found or _discover(settings)
    run = Run(folder, settings, found, new_model(settings.agent, found))
    if run.frames >= settings.frames:
        raise InputError(
            f"--frames is {settings.frames:,}, and discovering {name} took {run.frames:,}, "
            "which count; give more"
        )
    return run


def _alike(a: Profile, b: Profile) -> bool:
    return (a.domain, a.macros, a.appearance, a.heading) == (
        b.domain,
        b.macros,
        b.appearance,
        b.heading,
    )


def _discover(s: Settings) -> Profile:
    if s.frames <= MIN_FRAMES:
        raise InputError(f"--frames is {s.frames}, and discovery takes {MIN_FRAMES}; give more")
    frames = min(max(s.frames // 2, MIN_FRAMES), FRAMES)
    return discover(
        s.game, frames=frames, seed=s.seed, sticky=s.sticky, rom=s.rom, env=s.env
    ).profile


def continue_run(run: Run, onlookers: Sequence[Onlooker] = ()) -> None:
    """Train until the task is learned or the frames are spent, with a checkpoint an episode."""
    s = run.settings
    recorder = Recorder(run)
    env = open_env(run.game, s.task, s.sticky, s.noops, s.rom, s.env)
    whole_game = isinstance(env, AtariEnv) and s.task == "score"
    with closing(env), _deferred_interrupt() as interrupted:
        # A console that cannot even start should leave no folder behind.
        env.reset(seed=0, options={"frames": 0})
        run.save()
        onlookers = (
            [partial(gather, run.sprites, run.model.domain.player), *onlookers]
            if whole_game
            else onlookers
        )
        onlookers, saved = [recorder, *onlookers], time.monotonic()
        while not (run.solved or run.model.warning or interrupted()) and run.frames < s.frames:
            # Each episode has a generator of its own, so a resumed run repeats an unbroken one.
            rng = Random(f"train {s.seed} {len(run.episodes)}")
            left = s.frames - run.frames
            if s.task == "first-screen":
                left = min(left, s.noops + _ATTEMPT_FRAMES)
            last = run_episode(
                env, run.model, rng, onlookers, frozen=False, frames=left, stop=interrupted
            )
            run.episodes.append(last.episode)
            run.solved = s.task == "first-screen" and _learned_crossing(run, last)
            # A small world's episodes take less time than saving does.
            if isinstance(env, AtariEnv) or time.monotonic() - saved > 1:
                recorder.save()
                run.save()
                saved = time.monotonic()
        recorder.save()
        run.save()
        if whole_game:
            from oomdp_lab.views.report import write_report  # matplotlib takes a second to import

            write_report(run)


def _learned_crossing(run: Run, last: Moment) -> bool:
    """Crossed with nothing lost, no surprise, and nothing unknown that was worth a try.

    KOOL expects surprises, so from it we ask for a long streak instead.
    """
    clean = [episode.screen > 0 and episode.score >= 0 for episode in run.episodes]
    if isinstance(run.model, Kool):
        return clean[-_STREAK:] == [True] * _STREAK
    return clean[-1] and isinstance(last.agent, KwikRmax) and not last.agent.updates


def _reopen(run: Run, given: dict[str, Any]) -> Run:
    movable = {name: given.pop(name) for name in ("frames", "rom") if name in given}
    for name, value in given.items():
        if value != (saved := getattr(run.settings, name)):
            raise InputError(
                f"{run.folder} was trained with {name} {saved}, not {value}; "
                "resume with the same, or start another run"
            )
    run.settings = msgspec.structs.replace(run.settings, **movable)
    return run


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Hold Ctrl-C until the block ends, so that no half-updated model is ever saved."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed.is_set
        return
    previous = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed.is_set():
        raise KeyboardInterrupt

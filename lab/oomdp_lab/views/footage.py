"""Frames for the debugger: of random play, or of a training episode replayed in the emulator."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from random import Random

from oomdp import InputError, State, Transition
from oomdp_lab.runs.recording import recorded
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import check_range
from oomdp_lab.views.pictures import Frame, packed
from oomdp_perception.overlay import Image
from oomdp_roms import AtariEnv, Profile
from oomdp_roms.console import Console
from oomdp_roms.macros import NOOP, frame_by_frame, stick_of

# The most ticks that are opened at once. Each takes over 100 kB of memory.
MAX_RECORDED = 5_000
# Random play picks a macro this much more often once it has advanced the player by this far.
_FAVOURED_WEIGHT = 6
_PROGRESS_PIXELS = 8
_CENTRED = 0, 0


class _RecordingConsole:
    """A console that keeps every frame drawn since the last call of `take`."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._drawn: list[Image] = []
        self.screen, self.lives, self.close = console.screen, console.lives, console.close

    def reset(self, seed: int | None) -> None:
        self._console.reset(seed)

    def step(self, joystick: int) -> tuple[float, bool, bool]:
        result = self._console.step(joystick)
        self._drawn.append(self._console.screen())
        return result

    def take(self) -> list[Image]:
        drawn, self._drawn = self._drawn, []
        return drawn


def record(game: str | Path | Profile, ticks: int = 500, seed: int = 0) -> list[Frame]:
    """Play random macros, favouring those that make progress, and return a `Frame` a tick."""
    check_range("ticks", ticks, 1, MAX_RECORDED)
    rng = Random(seed)
    frames: list[Frame] = []
    with closing(AtariEnv(game)) as env:
        env.console = console = _RecordingConsole(env.console)
        player, tick_frames = env.profile.player, env.profile.tick
        dx, dy = env.profile.heading or (0, 0)
        weights = [1] * len(env.profile.macros)
        macros = [frame_by_frame(macro) for macro in env.profile.macros.values()]
        state, _ = env.reset(seed=seed)
        opening: Frame | None = Frame(console.screen(), state, stick=_CENTRED)
        while len(frames) < ticks:
            (action,) = rng.choices(range(len(weights)), weights)
            before = state.first(player)
            state, _, ended, truncated, info = env.step(action)
            drawn = console.take()
            for i, (rgb, tick) in enumerate(zip(info["screens"], info["ticks"])):
                images = drawn[i * tick_frames : (i + 1) * tick_frames] or [rgb]
                unplayed = tick_frames - len(images) if ended else 0
                stick = stick_of(macros[action][i * tick_frames : (i + 1) * tick_frames])
                frames.append(_frame(images, tick.state, stick, opening, unplayed))
                opening = None
            after = state.first(player)
            if before and after:
                progress = (after.x - before.x) * dx + (after.y - before.y) * dy
                if progress > _PROGRESS_PIXELS:
                    weights[action] = _FAVOURED_WEIGHT
            if ended or truncated:
                state, _ = env.reset()
                opening = Frame(console.screen(), state, stick=_CENTRED)
    return frames[:ticks]


def replay(run: Run, episode: int = -1, start: int = 0, ticks: int = 500) -> list[Frame]:
    """Replay at most `ticks` of a training episode from tick `start`, with its recorded states."""
    check_range("ticks", ticks, 1, MAX_RECORDED)
    profile, settings = run.profile, run.settings
    if settings.env is not None:
        fix = "open screenshots from that env instead"
        raise InputError(f"{run.folder} used --env {settings.env}, which cannot be replayed; {fix}")
    chain = _recorded_chain(run, episode)
    episode, transitions = chain[-1]
    check_range("start", start, 0, sum(len(t.ticks) for t in transitions) - 1)
    env = AtariEnv(profile, task=settings.task, noops=settings.noops, **asdict(settings.console))
    with closing(env):
        env.console = console = _RecordingConsole(env.console)
        for number, own in chain:
            seed = Random(f"train {settings.seed} {number}").getrandbits(32)
            env.reset(seed=None if run.episodes[number].follows_on else seed)
            idled = console.take()
            opening = _frame(idled[-profile.tick :] or [console.screen()], own[0].state, _CENTRED)
            frames_left = run.episodes[number].frames - len(idled)
            replayed = _replayed_ticks(run, console, own, frames_left)
            if number != episode:
                deque(replayed, maxlen=0)
        frames = list(islice(replayed, start, start + ticks))
    if start == 0:
        frames[0] = replace(frames[0], opening=opening)
    return frames


def _recorded_chain(run: Run, number: int) -> list[tuple[int, list[Transition]]]:
    """Return each episode from the last seeded one to this, with its number and transitions."""
    transitions = recorded(run)
    # The recording drops its oldest transitions, so episodes are counted back from its end.
    kept, end = {}, len(transitions)
    for i in reversed(range(len(run.episodes))):
        first = end - run.episodes[i].actions
        if first < 0:
            break
        kept[i], end = transitions[first:end], first
    seeded = [i for i in kept if not run.episodes[i].follows_on]
    if not seeded:
        fix = f"open the game, {run.profile.game}, or another run"
        raise InputError(f"{run.folder} has no whole episode recorded; {fix}")
    if number < 0:
        number += len(run.episodes)
    check_range("episode", number, min(seeded), max(kept))
    return [(i, kept[i]) for i in range(max(i for i in seeded if i <= number), number + 1)]


def _replayed_ticks(
    run: Run, console: _RecordingConsole, transitions: list[Transition], frames_left: int
) -> Iterator[Frame]:
    """Yield each tick. A macro lasts as long as it did in training, whatever is seen today."""
    tick_frames = run.profile.tick
    macros = [frame_by_frame(macro) for macro in run.profile.macros.values()]
    for number, transition in enumerate(transitions):
        for i, tick in enumerate(transition.ticks):
            presses = macros[transition.action][i * tick_frames : (i + 1) * tick_frames]
            stick = stick_of(presses)
            presses = (presses or (NOOP,) * tick_frames)[:frames_left]
            frames_left -= len(presses)
            reward = sum(console.step(press)[0] for press in presses)
            # The first tick's reward includes whatever the idle start earned.
            is_first = number == 0 and i == 0
            if reward != tick.reward and not is_first:
                fix = "use the ROM and the version of ale-py in its run.json"
                raise InputError(f"{run.folder} does not replay as it was recorded; {fix}")
            unplayed = tick_frames - len(presses) if transition.ended else 0
            yield _frame(console.take() or [console.screen()], tick.state, stick, None, unplayed)


def _frame(
    drawn: list[Image],
    state: State,
    stick: tuple[int, int],
    opening: Frame | None = None,
    unplayed: int = 0,
) -> Frame:
    earlier = [packed(image) for image in drawn[:-1]]
    return Frame(drawn[-1], state, earlier=earlier, opening=opening, unplayed=unplayed, stick=stick)

"""The Gymnasium env whose observations are objects and whose actions are macros."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, cast

import gymnasium
from ale_py import ALEInterface
from gymnasium.utils import EzPickle

from oomdp import InputError, State, Tick
from oomdp.core.errors import unknown_name
from oomdp.core.space import StateSpace
from oomdp.core.transition import NOWHERE
from oomdp_perception import Appearance, Observer
from oomdp_perception.overlay import draw
from oomdp_roms.console import Emulator, Frame
from oomdp_roms.defaults import profile_of, slot_counts
from oomdp_roms.macros import MAX_FRAMES, NOOP, action_meaning, frame_by_frame, stick_of
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import Profile
from oomdp_roms.slots import COLUMNS, Slots, checked_counts
from oomdp_roms.window import Window
from oomdp_roms.writing import grown

TASKS = ("score", "first-screen", "explore")
OBSERVATIONS = ("state", "array")
RENDER_MODES = ("human", "rgb_array")
MAX_NOOPS = 10_000
# A minute of play: an agent that has not left one screen by then is not going to.
_ONE_SCREEN_FRAMES = 3_600


class AtariEnv(gymnasium.Env[Any, int], EzPickle):
    """An Atari game whose observations are objects. `docs/other-games.md` describes each argument.

    One step runs one macro, and the screen is observed once a tick.
    If the profile has `wait_for_landing`, the macro goes on until the player has landed.
    A game with no profile gets a draft.

    An observation is a `State`. With `obs="array"` it is an array instead, with a row for each of
    `slot_names` and a column for each of `column_names`.

    `info` has `lives`, and the episode's `frames` so far. With states it also has the step's
    `ticks`, and a picture of each in `screens`. With arrays it has `overflow` and
    `overflow_classes` instead.

    An episode of the task "first-screen" or "explore" ends when the player leaves the screen.
    The reset option `frames` lowers the episode's limit.

    With `grow`, new sprites get classes as they are seen, and `profile` is revised.
    Without it they are of the profile's `unmatched` class.
    With `grow` or `correct`, a draft's guess at the player is confirmed or corrected in `profile`.

    A pickle or a copy is a new env with the same settings, and must be reset.
    """

    metadata = {"render_modes": [*RENDER_MODES], "render_fps": 15}  # noqa: RUF012
    column_names = COLUMNS

    def __init__(
        self,
        game: str | Path | Profile,
        *,
        task: str = "score",
        sticky: float | None = None,
        noops: int = 0,
        rom: str | Path | None = None,
        env: str | None = None,
        mode: int | None = None,
        difficulty: int | None = None,
        render_mode: str | None = None,
        obs: str = "state",
        slots: Mapping[str, int] | int | None = None,
        grow: bool = False,
        correct: bool = False,
    ) -> None:
        _check_arguments(task, obs, render_mode, noops, slots, grow or correct)
        console = ConsoleOptions(sticky, rom, env, mode, difficulty).resolved(game)
        self._profile = profile = profile_of(game, console)
        if task != "score" and not profile.domain.rooms:
            raise InputError(f"{profile.game} is played on one screen; leave out --task")
        self.task, self.render_mode = task, render_mode
        screen = profile.appearance.screen
        self.metadata = {**self.metadata, "render_fps": profile.ticks_per_second}
        self._observer = Observer(
            profile.appearance,
            profile.player,
            grow=grow,
            correct=correct,
            accept=self._record_growth,
        )
        self._slots = self._new_slots(slots, console) if obs == "array" else None
        # Wrappers and vector envs copy the space once, so it has every class that growth may add.
        states = StateSpace(self._observer.possible_classes, screen.width, screen.height)
        self.observation_space = self._slots.space if self._slots else states
        self.action_space = gymnasium.spaces.Discrete(len(profile.macros))  # type: ignore[assignment]
        shape = (screen.height, screen.width, 3)
        self.console = console.open(profile.game, shape)
        self._macros = [frame_by_frame(macro) for macro in profile.macros.values()]
        self._earlier_screens: list[Frame] = []
        self._one_screen, self._noops = task != "score", noops
        self._started = False
        self._window: Window | None = None
        # A copy is given what was drafted and counted, so it needs neither the files nor the cache.
        settings = {
            "task": task,
            "noops": noops,
            "render_mode": render_mode,
            "grow": grow,
            "correct": correct,
            **vars(console),
        }
        EzPickle.__init__(self, profile, obs=obs, slots=self.slot_counts or None, **settings)

    @property
    def profile(self) -> Profile:
        """The profile as it is now: with `grow`, it gains what has been seen."""
        return self._profile

    @property
    def correction(self) -> str | None:
        """The class that has turned out to be the player, if `profile` has had to be corrected."""
        return self._observer.correction

    @property
    def ale(self) -> ALEInterface:
        """The emulator, for wrappers that ask it for lives. No agent of this package uses it."""
        return cast(Emulator, self.console).ale

    def get_action_meanings(self) -> list[str]:
        """For each action, ALE's name for the first thing that its macro presses."""
        return [action_meaning(macro) for macro in self._profile.macros.values()]

    @property
    def slot_names(self) -> tuple[str, ...]:
        """The name of each row of an array, such as "log[0]". Empty if observations are states."""
        return self._slots.names if self._slots else ()

    @property
    def slot_counts(self) -> dict[str, int]:
        """The number of rows of each class, in the order of the rows."""
        return dict(self._slots.counts) if self._slots else {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        console_seed = int(self.np_random.integers(2**31))
        # As in ALE's own env, only a seeded reset pays for forgetting the last episode.
        self.console.reset(None if seed is None and self._started else console_seed)
        self._started = True
        self._observer.reset()
        if self._slots:
            self._slots.reset()

        idle_frames = int(self.np_random.integers(self._noops + 1))
        self._frame_limit = self._profile.frame_limit
        if self._one_screen:
            self._frame_limit = min(self._frame_limit, idle_frames + _ONE_SCREEN_FRAMES)
        if options and "frames" in options:
            self._frame_limit = min(self._frame_limit, options["frames"])
        self._frames, self._terminated, self._lives = 0, False, self.console.lives()
        # `reset` has no reward, so that of the idle frames is added to the first step's.
        self._pending_reward = self._run_frames((NOOP,) * idle_frames)
        self._state = self._observe_tick(0.0, (0, 0)).state
        # check_env resets in every render mode, even with no display. The first step complains.
        with suppress(InputError):
            self._show(self._state)
        return self._observation_and_info()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._profile.domain.check(action)
        macro, tick_frames = self._macros[action], self._profile.tick
        ticks: list[Tick] = []
        screens: list[Frame] = []
        start = self._state
        for elapsed in count(0, tick_frames):
            presses = macro[elapsed : elapsed + tick_frames] or (NOOP,) * tick_frames
            before = self._state
            ticks.append(self._run_tick(presses))
            if self._slots is None:
                screens.append(self._observer.picture())
            if self._terminated or self._frames >= self._frame_limit:
                break
            overtime = elapsed + tick_frames - len(macro)
            if overtime >= MAX_FRAMES or (overtime >= 0 and not self._must_wait(start, before)):
                break
        truncated = not self._terminated and self._frames >= self._frame_limit
        observation, info = self._observation_and_info(ticks=tuple(ticks), screens=screens)
        info["whole"] = not truncated
        return observation, sum(tick.reward for tick in ticks), self._terminated, truncated, info

    def render(self) -> Frame | None:
        return self._observer.picture() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self.console.close()
        if self._window:
            self._window.close()
            self._window = None

    def _record_growth(self, appearance: Appearance) -> bool:
        """Write a grown appearance into the profile, unless that could not be read back."""
        try:
            self._profile = grown(self._profile, appearance)
        except InputError:
            return False
        return True

    def _new_slots(self, slots: object, console: ConsoleOptions) -> Slots:
        """The rows of the array. A class that `slots` leaves out is counted in random play."""
        classes, screen = self._profile.domain.classes, self._profile.appearance.screen
        counts = {} if slots is None else checked_counts(slots, classes)
        if len(counts) < len(classes):
            counts = slot_counts(self._profile, console, AtariEnv) | counts
        order = (self._profile.player, *classes)
        return Slots({cls: counts[cls] for cls in order}, screen.width, screen.height)

    def _observation_and_info(self, **details: object) -> tuple[Any, dict[str, Any]]:
        """With arrays this assigns slots, and leaves out `details`, which are slow to copy."""
        info = {"lives": self._lives, "frames": self._frames}
        if self._slots is None:
            return self._state, {**details, **info}
        array, overflow = self._slots.fill(self._state)
        return array, info | overflow

    def _show(self, state: State) -> None:
        """Draw the screen in the window, if there should be one."""
        if self.render_mode != "human":
            return
        if self._window is None:
            fps = self._profile.ticks_per_second
            self._window = Window(fps, option='render_mode="human"', instead='"rgb_array"')
        self._window.show(draw(self._observer.picture(), state.objects))

    def _run_tick(self, presses: tuple[int, ...]) -> Tick:
        """Advance the game and the state by one tick."""
        reward = self._pending_reward + self._run_frames(presses)
        tick = self._observe_tick(reward, stick_of(presses))
        self._state, self._pending_reward = tick.state, 0.0
        self._show(tick.state)
        if self._one_screen and tick.crossed != NOWHERE:
            self._terminated = True
        return tick

    def _run_frames(self, presses: tuple[int, ...]) -> float:
        """Run a frame for each of ALE's actions, until the episode ends. Returns their reward.

        The last few frames before the final one are kept, for sprites that flicker.
        """
        total, self._earlier_screens = 0.0, []
        presses = presses[: self._frame_limit - self._frames]
        for done, press in enumerate(presses):
            if self._terminated or self._frames == self._frame_limit:
                break
            if done and len(presses) - done < self._observer.frames_needed:
                self._earlier_screens.append(self.console.screen())
            reward, self._terminated, cut_off = self.console.step(press)
            self._frames += 1
            if cut_off:
                self._frame_limit = self._frames
            total += reward
        return total

    def _observe_tick(self, reward: float, stick: tuple[int, int]) -> Tick:
        """Give the screen to the observer, and note whether a life was lost."""
        frames = [*self._earlier_screens, self.console.screen()]
        scene = self._observer.look(frames, self._profile.tick, stick)
        lives_before, self._lives = self._lives, self.console.lives()
        return Tick(scene.state, reward, self._lives < lives_before, scene.crossed)

    def _must_wait(self, start: State, before: State) -> bool:
        """Whether the macro must go on, since the player is out of sight or has yet to land.

        `start` is the state at the start of the macro, and `before` that of a tick ago.
        """
        if not self._profile.wait_for_landing:
            return False
        player = self._profile.player
        took_off, was, now = start.first(player), before.first(player), self._state.first(player)
        if now is None or was is None:
            return True
        if took_off is None or now.y > took_off.y:
            # One bad detection can make a fall seem to bounce, so down here only rest counts.
            return now.y != was.y
        return now.y > was.y and now.y != took_off.y


def _check_arguments(
    task: str, obs: str, render_mode: str | None, noops: int, slots: object, grow: bool
) -> None:
    if task not in TASKS:
        raise unknown_name("task", task, TASKS)
    if obs not in OBSERVATIONS:
        raise unknown_name("obs", str(obs), OBSERVATIONS)
    if render_mode not in (None, *RENDER_MODES):
        raise unknown_name("render_mode", str(render_mode), RENDER_MODES)
    if slots is not None and obs != "array":
        raise InputError('slots are the rows of an array; pass obs="array", or leave them out')
    if grow and obs == "array":
        raise InputError("an array has no rows for new classes; leave out grow and correct")
    if not 0 <= noops <= MAX_NOOPS:
        raise InputError(f"--noops is {noops}; give 0 to {MAX_NOOPS:,}")

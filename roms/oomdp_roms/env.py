"""The Gymnasium env whose observations are objects and whose actions are macros."""

from collections.abc import Mapping
from contextlib import suppress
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
from oomdp_roms.macros import MAX_FRAMES, NOOP, action_meaning, frame_by_frame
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
    """One step runs one macro, and looks at the screen once a tick.

    With `wait_for_landing`, a macro goes on, with nothing pressed, while the player is falling or
    unseen. An episode of "first-screen" or "explore" ends when he leaves the screen. `noops`
    idles up to that many frames after each reset, and `env` names a Gymnasium env to use in place
    of the emulator. `mode` and `difficulty` are ALE's. A game with no profile gets a draft.

    `info` has the step's `ticks`, a frame for each in `screens`, `lives`, and the episode's
    `frames` so far. The reset option `frames` lowers the episode's limit.

    An observation is a `State`, or with `obs="array"` a row for each of `slot_names` and a column
    for each of `column_names`. `slots` sets the number of rows of a class. `info` then has
    `overflow` and `overflow_classes` in place of `ticks` and `screens`.

    With `grow`, new sprites get classes as they are seen, which `profile` then has. Without it
    they are of the profile's `unmatched` class.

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
            raise InputError("an array has no rows for new classes; leave out grow")
        if not 0 <= noops <= MAX_NOOPS:
            raise InputError(f"--noops is {noops}; give 0 to {MAX_NOOPS:,}")
        console = ConsoleOptions(sticky, rom, env, mode, difficulty).resolved(game)
        self._profile = profile = profile_of(game, console)
        if task != "score" and not profile.domain.rooms:
            raise InputError(f"{profile.game} is played on one screen; leave out --task")
        self.task, self.render_mode = task, render_mode
        screen = profile.appearance.screen
        self.metadata = {**self.metadata, "render_fps": profile.ticks_per_second}
        self._observer = Observer(
            profile.appearance, profile.player, grow=grow, accept=self._record_growth
        )
        self._slots = self._new_slots(slots, console) if obs == "array" else None
        # Wrappers and vector envs copy the space once, so it has every class that growth may add.
        states = StateSpace(self._observer.possible_classes, screen.width, screen.height)
        self.observation_space = self._slots.space if self._slots else states
        self.action_space = gymnasium.spaces.Discrete(len(profile.macros))  # type: ignore[assignment]
        shape = (screen.height, screen.width, 3)
        self.console = console.open(profile.game, shape)
        self._macros = [frame_by_frame(macro) for macro in profile.macros.values()]
        self._earlier: list[Frame] = []
        self._one_screen, self._noops = task != "score", noops
        self._started = False
        self._window: Window | None = None
        # A copy is given what was drafted and counted, so it needs neither the files nor the cache.
        settings = {
            "task": task,
            "noops": noops,
            "render_mode": render_mode,
            "grow": grow,
            **vars(console),
        }
        EzPickle.__init__(self, profile, obs=obs, slots=self.slot_counts or None, **settings)

    @property
    def profile(self) -> Profile:
        """The profile as it is now: with `grow`, it gains what has been seen."""
        return self._profile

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
        idle = int(self.np_random.integers(self._noops + 1))
        longest = idle + _ONE_SCREEN_FRAMES if self._one_screen else self._profile.frame_limit
        self._limit = min(
            longest, self._profile.frame_limit, (options or {}).get("frames", longest)
        )
        self._frames, self._over, self._lives = 0, False, self.console.lives()
        self._unpaid = self._run((NOOP,) * idle)
        self._state = self._look(0.0).state
        # check_env resets in every render mode, even with no display. The first step complains.
        with suppress(InputError):
            self._show(self._state)
        return self._observe()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._profile.domain.check(action)
        macro, tick = self._macros[action], self._profile.tick
        ticks: list[Tick] = []
        states, screens = [self._state], []
        done = False
        while not done and not (ticks and (self._over or self._frames >= self._limit)):
            at = len(ticks) * tick
            reward = self._unpaid + self._run(macro[at : at + tick] or (NOOP,) * tick)
            ticks.append(self._look(reward))
            states.append(ticks[-1].state)
            screens.append(self._screen)
            self._show(states[-1])
            self._unpaid = 0.0
            self._over |= self._one_screen and ticks[-1].crossed != NOWHERE
            extra = at + tick - len(macro)
            done = extra >= MAX_FRAMES or (extra >= 0 and self._settled(states))
        self._state = states[-1]
        truncated = not self._over and self._frames >= self._limit
        observation, info = self._observe(ticks=tuple(ticks), screens=screens)
        info["whole"] = not truncated
        return observation, sum(t.reward for t in ticks), self._over, truncated, info

    def render(self) -> Frame | None:
        return self._screen if self.render_mode == "rgb_array" else None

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
        classes, screen = self._profile.domain.classes, self._profile.appearance.screen
        counts = {} if slots is None else checked_counts(slots, classes)
        if len(counts) < len(classes):
            counts = slot_counts(self._profile, console, AtariEnv) | counts
        order = (self._profile.player, *classes)
        return Slots({cls: counts[cls] for cls in order}, screen.width, screen.height)

    def _observe(self, **details: object) -> tuple[Any, dict[str, Any]]:
        """The observation and `info`. Arrays go without `details`, which are slow to copy."""
        info = {"lives": self._lives, "frames": self._frames}
        if self._slots is None:
            return self._state, {**details, **info}
        array, overflow = self._slots.fill(self._state)
        return array, info | overflow

    def _show(self, state: State) -> None:
        if self.render_mode == "human":
            fps = self._profile.ticks_per_second
            self._window = self._window or Window(fps, 'render_mode="human"', '"rgb_array"')
            self._window.show(draw(self._screen, state.objects))

    def _run(self, actions: tuple[int, ...]) -> float:
        total, self._earlier = 0.0, []
        actions = actions[: self._limit - self._frames]
        for done, action in enumerate(actions):
            if self._over or self._frames == self._limit:
                break
            if done and len(actions) - done < self._observer.frames_needed:
                self._earlier.append(self.console.screen())
            reward, self._over, cut_off = self.console.step(action)
            self._frames += 1
            self._limit = self._frames if cut_off else self._limit
            total += reward
        return total

    def _look(self, reward: float) -> Tick:
        self._screen = self.console.screen()
        scene = self._observer.look([*self._earlier, self._screen], self._profile.tick)
        before, self._lives = self._lives, self.console.lives()
        return Tick(scene.state, reward, self._lives < before, scene.crossed)

    def _settled(self, states: list[State]) -> bool:
        """Whether the player is in sight, and either not falling or back where he took off."""
        if not self._profile.wait_for_landing:
            return True
        start, before, now = (states[i].first(self._profile.player) for i in (0, -2, -1))
        if now is None or before is None:
            return False
        if start is None or now.y > start.y:
            # One odd look can make a fall seem to bounce, so down here he must be at rest.
            return now.y == before.y
        return now.y <= before.y or now.y == start.y

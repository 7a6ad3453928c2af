"""What an env finds out by seeded play when it is not told: a profile, and numbers of slots."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random

import gymnasium

from oomdp import Obj, State
from oomdp_roms.cache import cached
from oomdp_roms.discovery import discover
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import NoProfileError, Profile, load_profile, parse_profile

_SEED = 0
_COUNT_FRAMES = 3_000
# Each random action is held for this many steps, at least and at most.
_HOLD_STEPS = 2, 9
# A class gets this many spare slots, or this share of the most seen, whichever is more.
_SPARE_SLOTS, _SPARE_SHARE = 4, 0.25
_MAX_PIECES = 32


def profile_of(game: str | Path | Profile, console: ConsoleOptions) -> Profile:
    """The profile that `game` is or names, or else a draft for the console's switches."""
    try:
        return game if isinstance(game, Profile) else load_profile(game)
    except NoProfileError as error:
        name, switches = error.game, console.resolved()
    mode, difficulty = switches.mode, switches.difficulty

    def draft() -> str:
        found = discover(name, seed=_SEED, rom=console.rom, mode=mode, difficulty=difficulty)
        return found.profile.text

    return parse_profile(cached(f"{name}-draft", (name, mode, difficulty), draft))


def slot_counts(
    profile: Profile, console: ConsoleOptions, make_env: Callable[..., gymnasium.Env[State, int]]
) -> dict[str, int]:
    """The number of slots for each class, from random play in an env that `make_env` gives."""
    switches = console.resolved()
    mode, difficulty = switches.mode, switches.difficulty

    def count() -> str:
        with closing(make_env(profile, rom=console.rom, mode=mode, difficulty=difficulty)) as env:
            return json.dumps(_enough_for(_random_play(env, len(profile.macros)), profile))

    return dict(json.loads(cached(f"{profile.game}-slots", (profile, mode, difficulty), count)))


def _random_play(env: gymnasium.Env[State, int], actions: int) -> list[State]:
    """The state at every tick. Actions are held, so that the player gets somewhere."""
    rng, frames, states = Random(f"slots {_SEED}"), 0, []
    while frames < _COUNT_FRAMES:
        _, info = env.reset(seed=_SEED, options={"frames": _COUNT_FRAMES - frames})
        done, held, action = False, 0, 0
        while not done:
            if not held:
                action, held = rng.randrange(actions), rng.randint(*_HOLD_STEPS)
            _, _, ended, truncated, info = env.step(action)
            states += [tick.state for tick in info["ticks"]]
            done = ended or truncated
            held -= 1
        frames += info["frames"]
    return states


def _enough_for(states: list[State], profile: Profile) -> dict[str, int]:
    """The most objects of each class in one state, and room for those that better play brings."""
    tallies = [Counter(o.cls for o in state.objects) for state in states]
    counts = {}
    for cls, spec in profile.appearance.classes.items():
        seen = [tally[cls] for tally in tallies]
        most = max(seen)
        if min(seen) and max(spec.min_size) > 1:
            # What is always there may be a row of bricks: one object until it is broken.
            most = max(most, *(_most_pieces(o, spec.min_size) for o in states[0].all(cls)))
        counts[cls] = most + max(_SPARE_SLOTS, int(most * _SPARE_SHARE))
    return counts | {profile.player: 1}


def _most_pieces(o: Obj, min_size: tuple[int, int]) -> int:
    """How many objects of `min_size` fit along `o`, with gaps of that size."""
    lengths = (length // least for length, least in zip((o.w, o.h), min_size))
    return min((max(lengths) + 1) // 2, _MAX_PIECES)

"""Timing random play in one env, for `arrays.py` to run in the venv that has that env.

Takes "ours", "ale", or OCAtari's "vision" or "ram"; ALE's name of a game; the frames in a step;
and a seed. Reads a number of steps at a time from stdin, and answers each with a line of JSON:
the processor seconds that they took, their frames, and how many overflowed. Resets are not timed,
nor are the steps in which OCAtari raises an error.
"""

import json
import sys
import time
from random import Random


def make(kind, game, frameskip):
    import ale_py
    import cv2
    import gymnasium

    cv2.setNumThreads(1)
    gymnasium.register_envs(ale_py)
    if kind == "ours":
        return gymnasium.make(f"oomdp_roms:oomdp/{game}-v0", obs="array")
    settings = {"frameskip": frameskip, "repeat_action_probability": 0.0}
    if kind == "ale":
        return gymnasium.make(f"ALE/{game}-v5", **settings)
    from ocatari.core import OCAtari

    # By default it also keeps a stack of frames, which we do not.
    return OCAtari(f"ALE/{game}-v5", kind, obs_mode="obj", create_buffer_stacks=[], **settings)


def main():
    kind, game, frameskip, seed = *sys.argv[1:3], *map(int, sys.argv[3:])
    answers, sys.stdout = sys.stdout, sys.stderr  # OCAtari's imports print greetings
    env, rng = make(kind, game, frameskip), Random(seed)
    counter = "frames" if kind == "ours" else "episode_frame_number"
    _, info = env.reset(seed=seed)
    for line in sys.stdin:
        seconds = frames = overflows = 0
        for _ in range(int(line)):
            action, before = rng.randrange(env.action_space.n), info[counter]
            began = time.process_time()
            try:
                _, _, ended, truncated, info = env.step(action)
            except ValueError as error:
                if "exceeds the maximum number of objects" not in str(error):
                    raise
                # This is how OCAtari's vision mode overflows. The emulator has moved on.
                info, overflows = {counter: before + frameskip}, overflows + 1
                continue
            seconds += time.process_time() - began
            frames += info[counter] - before
            overflows += info.get("overflow", 0) > 0
            if ended or truncated:
                _, info = env.reset()
        print(json.dumps([seconds, frames, overflows]), file=answers, flush=True)


if __name__ == "__main__":
    main()

"""The env of arrays: its speed beside OCAtari's, and Stable-Baselines3's PPO on it.

python benchmarks/arrays.py [GAME...] [--ocatari VENV/bin/python] [--steps N] [--ppo-steps N]

Run it in a venv that has stable-baselines3 as well as this project, or pass --ppo-steps 0.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import gymnasium
import numpy as np

from figures import recording

GAMES = ("Seaquest", "MsPacman", "Breakout", "Pong", "Freeway")
FRAMESKIP = 4
ROUNDS = 10
HEADS = {"ours": "ours", "ale": "ALE alone", "vision": "OCAtari vision", "ram": "OCAtari RAM"}


def time_steps(game, pythons, steps, seed):
    """(seconds, frames, overflows) of each kind of env. They take turns, to share any load."""
    script, totals = Path(__file__).with_name("arrays_worker.py"), dict.fromkeys(pythons, 0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = {}
        for kind in [*pythons] * ROUNDS:
            if kind not in workers:
                command = [pythons[kind], script, kind, game, str(FRAMESKIP), str(seed)]
                workers[kind] = stack.enter_context(subprocess.Popen(command, **pipes))
            print(steps // ROUNDS, file=workers[kind].stdin, flush=True)
            if not (answer := workers[kind].stdout.readline()):
                sys.exit(f"{HEADS[kind]} failed on {game}")
            totals[kind] += np.array(json.loads(answer))
    return totals


def compare(games, ocatari, steps, seed):
    pythons = dict.fromkeys(("ours", "ale"), sys.executable)
    pythons |= dict.fromkeys(("vision", "ram"), ocatari) if ocatari else {}
    rivals = [kind for kind in ("vision", "ram") if kind in pythons]
    steps = max(steps // ROUNDS, 1) * ROUNDS
    heads = [*map(HEADS.get, pythons), *(f"ours / {kind}" for kind in rivals)]
    # No finder of objects can beat the emulator that it needs.
    heads += ["ALE alone / vision"] * ("vision" in rivals)
    print(f"Steps of {FRAMESKIP} frames in a second of processor time, over {steps:,} steps\n")
    print("| game |", " | ".join(heads), "| our frames a step | overflows, ours and vision's |")
    print("|---" * (3 + len(heads)) + "|")
    for game in games:
        totals = time_steps(game, pythons, steps, seed)
        rates = {kind: frames / FRAMESKIP / s for kind, (s, frames, _) in totals.items()}
        cells = [f"{rate:,.0f}" for rate in rates.values()]
        cells += [f"{rates['ours'] / rates[kind]:.2f}" for kind in rivals]
        cells += [f"{rates['ale'] / rates['vision']:.2f}"] if "vision" in rivals else []
        overflows = (f"{totals[kind][2]:.0f}" for kind in ("ours", "vision") if kind in totals)
        cells += [f"{totals['ours'][1] / steps:.1f}", ", ".join(overflows)]
        print(f"| {game} |", " | ".join(cells), "|", flush=True)


def train_ppo(game, steps, seed):
    """PPO with its defaults, on the env as `gymnasium.make` gives it."""
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    env = gymnasium.make(f"oomdp_roms:oomdp/{game}-v0", obs="array")
    model = PPO("MlpPolicy", env, seed=seed, device="cpu")
    before, began = model.policy.parameters_to_vector(), time.process_time()
    model.learn(steps)
    seconds = time.process_time() - began
    change = np.linalg.norm(model.policy.parameters_to_vector() - before)
    if not 0 < change < np.inf:
        sys.exit(f"PPO's weights changed by {change}")
    print(f"\nPPO on {game}, observations {env.observation_space.shape}:", end=" ")
    print(f"{model.num_timesteps:,} steps in {seconds:.1f} s; weights moved by {change:.2f};")
    print("returns of its episodes:", [episode["r"] for episode in model.ep_info_buffer])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=GAMES, help="as ALE spells them")
    parser.add_argument("--ocatari", metavar="PYTHON", help="an interpreter that has OCAtari")
    parser.add_argument("--steps", type=int, default=1_000, help="timed in each env")
    parser.add_argument("--ppo-steps", type=int, default=4_096, help="on the first game")
    parser.add_argument("--seed", type=int, default=100)
    args = parser.parse_args()
    compare(args.games, args.ocatari, args.steps, args.seed)
    if args.ppo_steps:
        train_ppo(args.games[0], args.ppo_steps, args.seed)


if __name__ == "__main__":
    with recording("arrays"):
        main()

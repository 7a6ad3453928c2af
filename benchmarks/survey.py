"""`discover` and a short `train` on every ROM, each in a process of its own, as a table."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oomdp import InputError
from oomdp_lab import train
from oomdp_perception.discovery.control import SURE
from oomdp_roms import discover
from oomdp_roms.cartridge import all_games

TIMEOUT = 600


def survey(game, frames, seed):
    with tempfile.TemporaryDirectory() as folder:
        start, path = time.process_time(), Path(folder, "profile.toml")
        try:
            profile, findings, _ = discover(game, seed=seed)
        except InputError as error:
            return {"refused": "two players" in str(error), "seconds": time.process_time() - start}
        path.write_text(profile.text)
        drafted = time.process_time()
        run = train(path, frames=profile.discovery_frames + frames, out=Path(folder, "run"))
        run.model.rules()
        return {
            "evidence": findings.control.evidence,
            "classes": len(profile.appearance.classes) - 1,
            "seconds": drafted - start,
            "speed": frames / (time.process_time() - drafted),
        }


def row(game, frames, seed):
    command = [
        sys.executable,
        __file__,
        "--frames",
        str(frames),
        "--seed",
        str(seed),
        "--one",
        game,
    ]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        return f"| {game} | HUNG |"
    if done.returncode:
        return f"| {game} | CRASHED {done.returncode} {done.stderr[-300:]!r} |"
    found = json.loads(done.stdout)
    if "refused" in found:
        why = "refused: two players" if found["refused"] else "refused: none answers"
        return f"| {game} | {why} | | {found['seconds']:.0f} | | {found['memory']} |"
    player = "sure" if found["evidence"] >= SURE else "faint"
    costs = f"{found['seconds']:.0f} | {round(found['speed'], -1):,.0f} | {found['memory']}"
    return f"| {game} | {player} | {found['classes']} | {costs} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=all_games())
    parser.add_argument("--frames", type=int, default=2_000, help="of training")
    parser.add_argument("--seed", type=int, default=100, help="of discovery")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        found = survey(args.one, args.frames, args.seed)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(json.dumps(found | {"memory": memory}))
        return
    print("| game | player | classes | discovery, s | training, frames a second | peak MB |")
    print("|---" * 6 + "|")
    for game in args.games:
        print(row(game, args.frames, args.seed), flush=True)


if __name__ == "__main__":
    main()

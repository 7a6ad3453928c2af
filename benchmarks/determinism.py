"""The same seed gives the same run on every ROM, resumed or not.

For each ROM, a console that has played other episodes must draw the same frames as a new one, with
and without sticky actions. Then a run is trained unbroken, and in two parts with every
object made anew between them; its files must be equal to the byte.
"""

import argparse
import sys
import tempfile
import zlib
from pathlib import Path
from random import Random

from figures import recording
from oomdp_lab import train
from oomdp_roms.cartridge import roms_at_hand
from oomdp_roms.console import Emulator

FRAMES = 240
# Every colour is the player's, so that each change on the screen can reach the model.
PROFILE = """format = 1
game = "{game}"
player = "any"
frame_limit = {frames}
macros = {{ {macros} }}
screen = {{ width = 160, height = {height}, rooms = false, background = [{{colour = "#000000"}}] }}
classes.any = {{ colours = [], unlisted = true, rows = [0, {last}] }}
"""
PRESSES = ("nothing", "fire", "left", "right", "up", "down")


def checksum(console, seed, actions=0):
    """Of the frames, rewards and lives of one episode of random play."""
    console.reset(seed)
    total, rng = 0, Random(actions)
    for _ in range(FRAMES // 8):
        joystick = rng.randrange(18)
        results = [console.step(joystick) for _ in range(8)], console.lives()
        total = zlib.crc32(console.screen().tobytes() + repr(results).encode(), total)
    return total


def same_frames(game, sticky):
    """Whether a seeded reset repeats an episode, and whether `reset_game` alone would have."""
    console = Emulator(game, sticky=sticky)
    first = checksum(console, 1)
    unseeded = checksum(console, None)
    return checksum(console, 1) == first, unseeded == first


def same_run(game):
    height = len(Emulator(game).screen())
    macros = ", ".join(f'{p} = [{{ press = "{p}", frames = 4 }}]' for p in PRESSES)
    text = PROFILE.format(game=game, frames=FRAMES, macros=macros, height=height, last=height - 1)
    with tempfile.TemporaryDirectory() as folder:
        profile, whole, parts = (Path(folder, name) for name in ("p.toml", "whole", "parts"))
        profile.write_text(text)
        first, *_ = train(profile, frames=2 * FRAMES, out=whole, seed=100).episodes
        train(profile, frames=first.frames, out=parts, seed=100)
        train(profile, frames=2 * FRAMES, out=parts, resume=True)
        names = "episodes.jsonl", "model.json", "transitions.jsonl.gz"
        return all((whole / name).read_bytes() == (parts / name).read_bytes() for name in names)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=sorted(roms_at_hand()))
    games, failed, remembering = parser.parse_args().games, [], []
    for game in games:
        (plain, forgets), (sticky, _) = same_frames(game, 0.0), same_frames(game, 0.25)
        results = {"frames": plain, "sticky frames": sticky, "resumed run": same_run(game)}
        failed += [f"{game} ({name})" for name, same in results.items() if not same]
        remembering += [game] * (not forgets)
        print(game, "same" if all(results.values()) else "DIFFERS", file=sys.stderr)
    print(f"{len(remembering)} of {len(games)} remember the last episode unless the ROM is loaded")
    print(f"{len(failed)} differ:", *failed)
    return bool(failed)


if __name__ == "__main__":
    with recording("determinism"):
        status = main()
    sys.exit(status)

"""What unedited drafts see in fresh random play, against OCAtari's RAM mode, and at what cost."""

import argparse
import gc
import json
import subprocess
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import numpy as np
import PIL.Image
from scipy.optimize import linear_sum_assignment

# The detector imports this on first use. Importing it here keeps that out of the timings.
from skimage.registration import phase_cross_correlation  # noqa: F401

from oomdp import InputError, Obj
from oomdp_lab.benchmarking.checking import SUITES
from oomdp_lab.experiments.workers import Failure, Workers
from oomdp_perception import Observer
from oomdp_perception.overlay import draw
from oomdp_perception.sprites.unions import MAX_SPRITE_HEIGHT, MAX_SPRITE_WIDTH
from oomdp_roms import discover
from oomdp_roms.console import Emulator

# OCAtari's name for what the joystick moves, where that is not "Player".
PLAYERS = {"freeway": "Chicken", "private_eye": "Car"}
# The player is right if this share of ours are OCAtari's, and this share of its are found.
PLAYER_PRECISION, PLAYER_RECALL = 0.7, 0.5


def is_match(a, b):
    w, h = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    shared = max(w, 0) * max(h, 0)
    apart = sum((a[i] + a[i + 2] / 2 - b[i] - b[i + 2] / 2) ** 2 for i in (0, 1)) ** 0.5
    return apart <= 5 or shared >= 0.5 * (a[2] * a[3] + b[2] * b[3] - shared)


def is_found(ours, true):
    return is_match(ours[1:5], true[1:]) or is_match(ours.body, true[1:])


def is_drawn(box, screens):
    """False for what RAM still lists, where each row of the screen shows one flat colour."""
    x, y, w, h = box
    patches = (s[max(y, 0) : max(y + h, 0), max(x - 1, 0) : max(x + w + 1, 0)] for s in screens)
    return any((patch != patch[:, :1]).any() for patch in patches)


def play(game, seed, frames):
    """Each tick's RAM, its four frames, whether it starts an episode, and its time in `act`."""
    console, rng, first = Emulator(game), Random(f"watch {seed}"), True
    console.reset(seed)
    for tick in range(frames // 4):
        if tick % 4 == 0:
            action = rng.randrange(18)
        screens, seconds = [], 0
        for _ in range(4):
            began = time.process_time()
            console.ale.act(action)
            seconds += time.process_time() - began
            screens.append(console.screen())
        yield console.ale.getRAM().tobytes(), screens, first, seconds
        if first := console.ale.game_over():
            console.reset(None)


def truths(python, game, rams):
    worker = Path(__file__).with_name("ocatari_ram_worker.py")
    command = [python, worker, game.title().replace("_", "")]
    done = subprocess.run(command, input=b"".join(rams), capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def compare(true, ours, screens, profile):
    """What is too large for a sprite is terrain, and counts neither way; nor does a bar that
    the profile reads as a meter.
    """
    for x, y in (meter.start for meter in profile.appearance.meters.values()):
        true = [t for t in true if not (-2 <= x - t[1] <= t[3] and -2 <= y - t[2] <= t[4])]
    player, names = profile.player, (PLAYERS.get(profile.game, "Player"),)
    true = [t for t in true if 0 < t[3] <= MAX_SPRITE_WIDTH and 0 < t[4] <= MAX_SPRITE_HEIGHT]
    true = [t for t in true if is_drawn(t[1:], screens)]
    a, b = (
        np.array([o[1:5] for o in ours]).reshape(-1, 4),
        np.array([t[1:] for t in true]).reshape(-1, 4),
    )
    fits = np.zeros((len(true), len(ours)))
    for i, j in np.argwhere(np.abs(b[:, None, :2] - a[:, :2]).max(axis=2) < 30):
        fits[i, j] = is_found(ours[j], true[i])
    pairs = {i: j for i, j in zip(*linear_sum_assignment(-fits)) if fits[i, j]}
    tally = Counter(true=len(true), found=len(ours), right=len(pairs))
    tally.update(f"missed {t[0]}" for i, t in enumerate(true) if i not in pairs)
    tally.update(f"false {o.cls}" for j, o in enumerate(ours) if j not in pairs.values())
    theirs, own = [t for t in true if t[0] in names][:1], [o for o in ours if o.cls == player]
    agree = any(is_found(o, t) for o in own for t in theirs)
    return tally + Counter(their_player=len(theirs), our_player=bool(own), same_player=agree)


def measure(game, args):
    try:
        profile = discover(game, seed=args.seed).profile
    except InputError:
        return None
    observer, ticks, scenes, seconds = Observer(profile.appearance, profile.player), [], [], 0
    for tick in play(game, args.seed, args.frames):
        _, screens, first, _ = tick
        if not ticks:
            observer.look(screens)  # loads the compiled code
        if first:
            observer.reset()
        began = time.process_time()
        scenes.append(observer.look(screens))
        seconds += time.process_time() - began
        ticks.append(tick)
        gc.freeze()  # Otherwise garbage collection of these scenes would count as detection time.
    gc.unfreeze()
    cost = seconds / (sum(tick[3] for tick in ticks) / 4)
    true, tally = truths(args.ocatari, game, [tick[0] for tick in ticks]), Counter()
    for objects, scene, (_, screens, _, _) in list(zip(true, scenes, ticks))[:: args.every]:
        if objects is not None:
            tally += compare(objects, scene.detections, screens, profile)
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)
        (args.pictures / f"{game}.toml").write_text(profile.text)
        shown = range(len(ticks) // 6, len(ticks), len(ticks) // 3)
        rows = [
            [scenes[i].detections for i in shown],
            [[Obj(t[0], 0, *t[1:]) for t in true[i] or ()] for i in shown],
        ]
        picture = np.vstack(
            [np.hstack([draw(ticks[i][1][-1], o) for i, o in zip(shown, row)]) for row in rows]
        )
        PIL.Image.fromarray(picture).save(args.pictures / f"{game}.png")
    return tally, cost, true.count(None)


def report(game, result):
    """Print a game's row. Returns whether the player is right, recall, precision and cost."""
    if result is None or isinstance(result, Failure):
        print(f"| {game} | {result.cause if result else 'refused'} |", flush=True)
        return False, 0, 0, None
    tally, cost, crashes = result
    same, recall, precision = (
        tally["same_player"],
        *(tally["right"] / max(tally[k], 1) for k in ("true", "found")),
    )
    shares = [same / max(tally[key], 1) for key in ("our_player", "their_player")]
    right = shares[0] >= PLAYER_PRECISION and shares[1] >= PLAYER_RECALL
    errors = [f"{key} {n}" for key, n in tally.most_common() if " " in key][:4]
    errors += [f"OCAtari raised in {crashes} looks"] * bool(crashes)
    cells = (
        f"{'right' if right else 'NOT'} ({shares[0]:.0%}, {shares[1]:.0%})",
        f"{recall:.1%}",
        f"{precision:.1%}",
        f"{cost:.1f}",
    )
    print(f"| {game} | {' | '.join(cells)} | {', '.join(errors)} |", flush=True)
    return right, recall, precision, cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ocatari", metavar="PYTHON", help="an interpreter that has OCAtari")
    parser.add_argument("games", nargs="*", default=SUITES["atari-100k"])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--frames", type=int, default=4_000, help="of fresh play")
    parser.add_argument("--every", type=int, default=3, help="score one look in so many")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--pictures", type=Path, help="a folder for ours above OCAtari's")
    args = parser.parse_args()
    print(
        "| game | player (of ours, of its) | recall | precision | acts a look | commonest errors |"
    )
    calls = [partial(measure, game, args) for game in args.games]
    rows = [report(args.games[number], result) for number, result in Workers(args.jobs).run(calls)]
    right, recalls, precisions, costs = zip(*rows)
    print(
        f"right player on {sum(right)} of {len(rows)}; median recall {median(recalls):.1%},",
        end=" ",
    )
    print(f"precision {median(precisions):.1%}, cost {median(filter(None, costs)):.1f} acts a look")


if __name__ == "__main__":
    main()

"""What a briefly trained draft sees in fresh random play, against `labels.py`, and at what cost."""

import argparse
import gc
import tempfile
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np
import PIL.Image
from scipy.optimize import linear_sum_assignment

import labels
from figures import recording
from oomdp import Obj
from oomdp_lab import train
from oomdp_lab.benchmarking.checking import SUITES
from oomdp_lab.experiments.workers import Failure, Workers
from oomdp_perception import Observer
from oomdp_perception.overlay import draw
from oomdp_roms.console import Emulator
from oomdp_roms.macros import joystick, stick_of
from suites import OTHER_GAMES

# The player is right if it is found in this share of the observations in which it is drawn.
RIGHT_SHARE = 0.9


class Tick(NamedTuple):
    """`pushed` has the RAM after each of two opposite pushes instead, in a game of teams."""

    ram: bytes
    pushed: list[bytes]
    screens: list
    action: int
    first: bool
    act_seconds: float


class Row(NamedTuple):
    """Shares from 0 to 1, and the cost of an observation in `ale.act` calls."""

    player: float
    recall: float
    precision: float
    cost: float


def is_match(a, b):
    w, h = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    shared = max(w, 0) * max(h, 0)
    apart = sum((a[i] + a[i + 2] / 2 - b[i] - b[i + 2] / 2) ** 2 for i in (0, 1)) ** 0.5
    return apart <= 5 or shared >= 0.5 * (a[2] * a[3] + b[2] * b[3] - shared)


def is_found(ours, true):
    return is_match(ours.box, true[1:]) or is_match(ours.body, true[1:])


def after_push(ale, press):
    """The RAM after a tick of this press. The emulator is left as it was."""
    saved = ale.cloneState(include_rng=True)
    for _ in range(4):
        ale.act(joystick(press))
    ram = ale.getRAM().tobytes()
    ale.restoreState(saved)
    return ram


def play(game, seed, frames):
    console, rng, first = Emulator(game), Random(f"watch {seed}"), True
    console.reset(seed)
    for tick in range(frames // 4):
        if tick % 4 == 0:
            action = rng.randrange(18)
        presses = ("up+left", "down+right") if game in labels.TEAMS else ()
        pushed = [after_push(console.ale, press) for press in presses]
        screens, seconds = [], 0
        for _ in range(4):
            began = time.process_time()
            console.ale.act(action)
            seconds += time.process_time() - began
            screens.append(console.screen())
        yield Tick(console.ale.getRAM().tobytes(), pushed, screens, action, first, seconds / 4)
        if first := console.ale.game_over():
            console.reset(None)


def compare_objects(things, ours, screens, profile):
    """A bar that the profile reads as a meter counts neither way, nor does what is not scored."""
    for x, y in (meter.start for meter in profile.appearance.meters.values()):
        things = [t for t in things if not (-2 <= x - t[1] <= t[3] and -2 <= y - t[2] <= t[4])]
    true = [thing for thing in things if labels.counts(thing, profile.game, screens)]
    a = np.array([o.box for o in ours]).reshape(-1, 4)
    b = np.array([t[1:] for t in true]).reshape(-1, 4)
    fits = np.zeros((len(true), len(ours)))
    for i, j in np.argwhere(np.abs(b[:, None, :2] - a[:, :2]).max(axis=2) < 30):
        fits[i, j] = is_found(ours[j], true[i])
    pairs = {i: j for i, j in zip(*linear_sum_assignment(-fits)) if fits[i, j]}
    unscored = [thing for thing in things if thing not in true]
    unpaired = [o for j, o in enumerate(ours) if j not in pairs.values()]
    false = [o for o in unpaired if not any(is_found(o, thing) for thing in unscored)]
    tally = Counter(true=len(true), found=len(pairs) + len(false), right=len(pairs))
    tally.update(f"missed {t[0]}" for i, t in enumerate(true) if i not in pairs)
    tally.update(f"false {o.cls}" for o in false)
    return tally


def compare_player(players, scene, screens, profile):
    """Whether the state's player is one of the true `players`, or is rightly absent."""
    own = scene.state.first(profile.player)
    if profile.game in labels.NO_PLAYER:
        return Counter(drawn=1, followed=own is None)
    drawn = [thing for thing in players if labels.counts(thing, profile.game, screens)]
    ours = [d for d in scene.detections if own and d.body == own[2:6]]
    return Counter(drawn=bool(drawn), followed=any(is_found(d, t) for d in ours for t in drawn))


def watch(profile, seed, frames):
    """Each tick of random play, its scene, and the seconds that observing it took."""
    observer = Observer(profile.appearance, profile.player)
    for tick in play(profile.game, seed, frames):
        if tick.first:
            observer.reset()
        stick, began = stick_of((tick.action,)), time.process_time()
        scene = observer.look(tick.screens, 4, stick)
        yield tick, scene, time.process_time() - began


def cost_in_acts(profile, seed, frames):
    """A pass of its own keeps no frames, since the page faults of a growing heap would count."""
    gc.freeze()  # So would the collection of what training has left behind.
    times = [(seconds, tick.act_seconds) for tick, _, seconds in watch(profile, seed, frames)]
    gc.unfreeze()
    looking, acting = map(sum, zip(*times))
    return looking / acting


def truths(python, game, ticks):
    """For each tick: its things, or None if OCAtari raised, and those that the stick moves."""
    if game in labels.PLAYER_PATCHES:
        return [(things, things) for things in (labels.from_frames(game, t.screens) for t in ticks)]
    found = labels.from_ram(python, game, [ram for t in ticks for ram in (t.ram, *t.pushed)])
    if game in labels.TEAMS:
        ways = zip(found[::3], found[1::3], found[2::3])
        return [(things, labels.steered(game, things, *pushed)) for things, *pushed in ways]
    return [(things, labels.players(things or [], game)) for things in found]


def measure(game, args):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as caught:
        profile = train(game, discover=True, frames=args.train, seed=args.seed, out=folder).profile
    ticks, scenes, _ = zip(*watch(profile, args.seed, args.frames))
    true, tally = truths(args.ocatari, game, ticks), Counter()
    for (things, players), scene, tick in list(zip(true, scenes, ticks))[:: args.every]:
        if things is not None:
            tally += compare_objects(things, scene.detections, tick.screens, profile)
            tally += compare_player(players, scene, tick.screens, profile)
    if args.pictures:
        save_pictures(args.pictures, profile, ticks, scenes, [things for things, _ in true])
    shares = ("followed", "drawn"), ("right", "true"), ("right", "found")
    cost = cost_in_acts(profile, args.seed, args.frames)
    row = Row(*(tally[part] / max(tally[whole], 1) for part, whole in shares), cost)
    notes = [f"{key} {n}" for key, n in tally.most_common() if " " in key][:3]
    if any("wrong about the player" in str(each.message) for each in caught):
        notes.append("corrected in training")
    return row, notes


def save_pictures(folder, profile, ticks, scenes, true):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{profile.game}.toml").write_text(profile.text)
    shown = range(len(ticks) // 6, len(ticks), len(ticks) // 3)
    ours = [draw(ticks[i].screens[-1], scenes[i].state.objects) for i in shown]
    labelled = [
        draw(ticks[i].screens[-1], [Obj(t[0], 0, *t[1:]) for t in true[i] or ()]) for i in shown
    ]
    picture = np.vstack([np.hstack(ours), np.hstack(labelled)])
    PIL.Image.fromarray(picture).save(folder / f"{profile.game}.png")


def report(game, result):
    """Print a game's row, and return it. A game that fails scores nothing."""
    if isinstance(result, Failure):
        print(f"| {game} | {result.cause} |", flush=True)
        return Row(0, 0, 0, float("inf"))
    row, notes = result
    cells = [f"{share:.1%}" for share in row[:3]]
    print(f"| {game} | {' | '.join(cells)} | {row.cost:.1f} | {', '.join(notes)} |", flush=True)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ocatari", metavar="PYTHON", help="an interpreter that has OCAtari")
    parser.add_argument("games", nargs="*", default=[*SUITES["atari-100k"], *OTHER_GAMES])
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--train", type=int, default=16_000, help="frames, with discovery's")
    parser.add_argument("--frames", type=int, default=4_000, help="of fresh play")
    parser.add_argument("--every", type=int, default=3, help="score one look in so many")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--pictures", type=Path, help="a folder for ours above the labels")
    args = parser.parse_args()
    print("| game | player | recall | precision | acts a look | commonest errors |")
    print("|---" * 6 + "|")
    results = Workers(args.jobs).run([partial(measure, game, args) for game in args.games])
    rows = {args.games[number]: report(args.games[number], result) for number, result in results}
    for name, games in (("Atari-100k", SUITES["atari-100k"]), ("Others", OTHER_GAMES)):
        if own := [rows[game] for game in games if game in rows]:
            _, recall, precision, cost = map(median, zip(*own))
            print(
                f"{name}: right player in {sum(row.player >= RIGHT_SHARE for row in own)} of "
                f"{len(own)}; median recall {recall:.1%}, precision {precision:.1%}, cost "
                f"{cost:.1f} acts a look; greatest cost {max(row.cost for row in own):.1f}"
            )


if __name__ == "__main__":
    with recording("drafts"):
        main()

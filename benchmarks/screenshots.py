"""How often a screenshot, saved in each usual way, gives the clean frame's objects.

python benchmarks/screenshots.py [--seed S] [--every N] [--only TEXT]
python benchmarks/screenshots.py --games GAME... [--drafts] [--seed S] [--frames N]
"""

import argparse
import io
import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from ale_py import ALEInterface
from PIL.Image import Resampling

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/helpers"))

import pitfall_play as pitfall
import pitfall_truth as truth
from figures import recording
from oomdp import InputError
from oomdp_perception import Detector, read_frame
from oomdp_roms import load_profile
from oomdp_roms.cartridge import roms_at_hand
from oomdp_roms.console import Emulator
from oomdp_roms.discovery import discover

# ALE lists these, and exits on loading them for one player.
TWO_PLAYERS = {"combat", "joust", "maze_craze", "warlords"}


def scaled(frame, across, down, how=Resampling.NEAREST):
    height, width = frame.shape[:2]
    return PIL.Image.fromarray(frame).resize((width * across, height * down), how)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return PIL.Image.open(file)


def jpeg(across, down, quality, how=Resampling.NEAREST, **options):
    return lambda f: saved(scaled(f, across, down, how), "JPEG", quality=quality, **options)


def opencv_jpeg(across, down, quality):
    def save(frame):
        bgr = np.array(scaled(frame, across, down))[..., ::-1]
        _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
        return PIL.Image.open(io.BytesIO(data.tobytes()))

    return save


PROMISED = {
    "PNG with alpha": lambda f: saved(scaled(f, 1, 1).convert("RGBA"), "PNG"),
    "PNG with a palette, 3x": lambda f: saved(scaled(f, 3, 3).quantize(), "PNG"),
    "BMP, 2x wide": lambda f: saved(scaled(f, 2, 1), "BMP"),
    "JPEG 90, 2x": jpeg(2, 2, 90),
    "JPEG 90, 2x, OpenCV": opencv_jpeg(2, 2, 90),
    "JPEG 92, 2x": jpeg(2, 2, 92),
    "JPEG 95, 2x, OpenCV": opencv_jpeg(2, 2, 95),
    "JPEG 90, 2x, 4:4:4": jpeg(2, 2, 90, subsampling=0),
    "JPEG 90, 3x": jpeg(3, 3, 90),
    "JPEG 90, 3x by 2x": jpeg(3, 2, 90),
    "JPEG 90, 4x by 2x, OpenCV": opencv_jpeg(4, 2, 90),
    "JPEG 90, 4x": jpeg(4, 4, 90),
}
WORSE = {
    "JPEG 88, 2x": jpeg(2, 2, 88),
    "JPEG 85, 2x": jpeg(2, 2, 85),
    "JPEG 75, 2x": jpeg(2, 2, 75),
    "JPEG 30, 2x": jpeg(2, 2, 30),
    "JPEG 75, 3x": jpeg(3, 3, 75),
    "JPEG 95, 1x": jpeg(1, 1, 95),
    "JPEG 95, 2x wide": jpeg(2, 1, 95),
    "JPEG 80 saved again at 95, 2x": lambda f: saved(jpeg(2, 2, 80)(f), "JPEG", quality=95),
    "Bilinear, 2x": lambda f: scaled(f, 2, 2, Resampling.BILINEAR),
    "Bicubic, 2x": lambda f: scaled(f, 2, 2, Resampling.BICUBIC),
    "Bilinear and JPEG 90, 2x": jpeg(2, 2, 90, Resampling.BILINEAR),
}


def shifted(frame, down, right, mode):
    """`mode` is numpy's for padding: "wrap" rolls, and "constant" pads with black."""
    rows, columns = abs(down), abs(right)
    padded = np.pad(frame, ((rows, rows), (columns, columns), (0, 0)), mode)
    return padded[rows - down :, columns - right :][: frame.shape[0], : frame.shape[1]]


def misplaced(frame, rng):
    """Yields the kind, the image, and the word that a true reason has."""
    yield "flipped", frame[::-1], "flipped"
    yield "flipped", frame[:, ::-1], "mirrored"
    yield "flipped", frame[::-1, ::-1], "flipped"
    for mode in ("wrap", "constant", "edge"):
        for down, right in ((1, 0), (-1, 0), (0, 1), (0, -1), rng.choice([-1, 1], 2)):
            size = rng.choice([1, 2, 3, 4, 8, 16, 30])
            yield "shifted", shifted(frame, size * down, size * right, mode), "shifted"


def play_frames(game, seed, count, span=6000):
    """Frames spread over `span` frames of random play; or over Pitfall's screens."""
    if game == "pitfall":
        play = pitfall.play(truth.make_ale(), seed, 20, truth.ROOMS[:: 255 // count][:count])
        return list({visit: rgb for visit, rgb, _ in play}.values())
    rng, console, frames = np.random.default_rng(seed), Emulator(game), []
    console.reset(seed)
    for _ in range(count):
        for step in range(span // count + int(rng.integers(4))):
            if step % 12 == 0:
                action = int(rng.integers(18))
            if console.step(action)[1]:
                console.reset(seed)
        if game == "breakout" and len(frames) % 2:
            # Random play never gets far, so take bricks out of the wall, which is in RAM.
            for address in np.flatnonzero(rng.random(36) < rng.choice([0.5, 0.9])):
                console.ale.setRAM(int(address), 0)
            console.step(0)
        if game == "pong" and len(frames) % 2:
            for address in (13, 14):  # the scores
                console.ale.setRAM(address, int(rng.integers(21)))
            console.step(0)
        frames.append(console.screen())
    return frames


def profiles(games, drafts, seed, count):
    """Genuine frames should be exact, and misplaced ones refused for what was done to them."""
    columns = ("PNG exact", "JPEG 90 exact", "flipped refused", "shifted refused")
    columns += ("misplaced JPEG refused", "reason names it", "wrong")
    print(f"| profile | {' | '.join(columns)} |\n|{'---|' * 8}")
    for game in games:
        profile = discover(game, seed=seed).profile if drafts else load_profile(game)
        detector, rng = Detector(profile.appearance), np.random.default_rng(seed)
        marks, wrong = {column: [] for column in columns[:-1]}, 0
        for frame in play_frames(game, seed, count):
            for column, image in (("PNG exact", frame), ("JPEG 90 exact", jpeg(2, 2, 90)(frame))):
                marks[column].append((result := verdict(image, frame, detector)) == "exact")
                wrong += result == "wrong"
            cases = [case for case in misplaced(frame, rng) if not np.array_equal(case[1], frame)]
            _, image, word = cases[rng.integers(len(cases))]
            cases.append(("misplaced JPEG", jpeg(2, 2, 90)(image), word))
            for kind, image, word in cases:
                reason = refusal(image, profile.appearance)
                marks[f"{kind} refused"].append(bool(reason))
                marks["reason names it"].append(word in reason)
                wrong += not reason
        cells = " | ".join(f"{sum(mark)}/{len(mark)}" for mark in marks.values())
        print(f"| {game}{', drafted' * drafts} | {cells} | {wrong} |", flush=True)


def refusal(image, appearance):
    try:
        read_frame(image, appearance)
    except InputError as error:
        return str(error)
    return ""


def verdict(image, frame, detector):
    """Right is the same classes and attributes, with every side of every box within 1 px."""
    try:
        found = detector.detect(read_frame(image, detector.appearance))
    except InputError:
        return "refused"
    clean = detector.detect(frame)
    if found == clean:
        return "exact"
    near = len(found) == len(clean) and all(
        (a.cls, a.attrs) == (b.cls, b.attrs) and np.abs(np.subtract(a[1:5], b[1:5])).max() <= 1
        for a, b in zip(found, clean)
    )
    return "within 1 px" if near else "wrong"


def game_frames(rom, rng):
    """Frames 0, 40 and 80 of random play."""
    ale = ALEInterface()
    ale.setInt("random_seed", 0)
    ale.loadROM(rom)
    for step in range(81):
        if step % 40 == 0:
            yield ale.getScreenRGB()
        ale.act(int(rng.integers(18)))


def other_games(seed):
    rng, causes = np.random.default_rng(seed), Counter()
    roms = {g: rom for g, rom in roms_at_hand().items() if g not in {"pitfall", *TWO_PLAYERS}}
    for game, rom in roms.items():
        frames = list(game_frames(rom, rng))
        for image in (*frames, jpeg(2, 2, 90)(frames[-1])):
            try:
                read_frame(image, pitfall.appearance())
                causes[f"ACCEPTED {game}"] += 1
            except InputError as error:
                causes[str(error).partition(";")[0]] += 1
    print(f"\n{causes.total()} images of {len(roms)} other games:")
    for cause, count in causes.most_common():
        print(f"{count:5} {cause}")


def idle(detector):
    """`detect` raises nothing through the screensaver's palettes."""
    ale, palettes = truth.make_ale(), set()
    ale.reset_game()
    for step in range(72_000):
        ale.act(0)
        if step % 16 == 0:
            detector.detect(frame := ale.getScreenRGB())
            palettes.add(frame[:, 100].tobytes())
    print(f"\nIdle for 72,000 frames: {len(palettes)} palettes, and none was refused.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2600)
    parser.add_argument("--every", type=int, default=1, help="use every Nth screen")
    parser.add_argument("--only", default="", help="the rows with this in their name")
    parser.add_argument("--games", nargs="+", help="flip, shift and compress these games' frames")
    parser.add_argument("--drafts", action="store_true", help="with profiles drafted afresh")
    parser.add_argument("--frames", type=int, default=20, help="of each of those games")
    args = parser.parse_args()
    if args.games:
        profiles(args.games, args.drafts, args.seed, args.frames)
        return
    detector = Detector(pitfall.appearance())
    play = pitfall.play(truth.make_ale(), args.seed, 20, truth.ROOMS[:: args.every])
    frames = list({visit: rgb for visit, rgb, _ in play}.values())
    columns = ("exact", "within 1 px", "refused", "wrong")
    print(f"| {len(frames)} frames | {' | '.join(columns)} | ms |\n|{'---|' * 6}")
    for name, save in (PROMISED | WORSE).items():
        if args.only in name:
            start = time.perf_counter()
            counts = Counter(verdict(save(frame), frame, detector) for frame in frames)
            ms = 1000 * (time.perf_counter() - start) / len(frames)
            cells = " | ".join(str(counts[column]) for column in columns)
            print(f"| {name} | {cells} | {ms:.0f} |", flush=True)
    if args.only in "other games":
        other_games(args.seed)
    if args.only in "idle":
        idle(detector)


if __name__ == "__main__":
    with recording("flipped-screenshots" if "--games" in sys.argv else "screenshots"):
        main()

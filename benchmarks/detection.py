"""Accuracy and cost of detection and tracking on Pitfall, against ground truth from RAM.

python benchmarks/detection.py [--seed S] [--frames N] [--ocatari VENV/bin/python]
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import cv2

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

import pitfall_play as pitfall
import pitfall_truth as truth
from figures import recording
from oomdp_perception import Detector, Tracker

OCATARI_CLASSES = {
    "Player": "harry",
    "Logs": "log",
    "Rope": "vine",
    "Tarpit": "tar_pit",
    "Waterhole": "water",
    "Crocodile": "crocodile",
    "StairPit": "hole",
    "Pit": "hole",
    "Stair": "ladder",
    "Wall": "wall",
    "Scorpion": "scorpion",
    "Fire": "fire",
    "Snake": "snake",
    **dict.fromkeys(("MoneyBag", "SilverBar", "GoldenBar", "DiamondRing"), "treasure"),
}


class TimedEmulator:
    """An emulator that remembers how long its latest `act` took."""

    def __init__(self):
        self._ale = truth.make_ale()

    def act(self, action):
        began = time.perf_counter()
        self._ale.act(action)
        self.seconds = time.perf_counter() - began

    def __getattr__(self, name):
        return getattr(self._ale, name)


def run_ours(seed, frames, every):
    """(RAM, detections) of each `every`-th frame, and the seconds taken, from cold caches."""
    ale, seconds, seen, current = TimedEmulator(), Counter(), [], None
    detector, tracker = Detector(pitfall.appearance()), Tracker(pitfall.appearance(), "harry")
    for i, (visit, rgb, ram) in enumerate(pitfall.play(ale, seed, frames)):
        if i % every:
            continue
        if visit != current:
            current = visit
            tracker.reset()
        began = time.perf_counter()
        detections = detector.detect(rgb)
        detected = time.perf_counter()
        scene = tracker.update(detections, every)
        tracked = time.perf_counter()
        seconds.update(act=ale.seconds, detect=detected - began, track=tracked - detected)
        seen.append((ram, scene.detections))
    return seen, seconds


def run_ocatari(python, seed, frames):
    """OCAtari's score on the same frames, and its seconds beside the emulator's."""
    ale, seconds, score, current = TimedEmulator(), Counter(), pitfall.Score(), None
    command = [python, str(Path(__file__).with_name("ocatari_worker.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        for visit, rgb, ram in pitfall.play(ale, seed, frames):
            worker.stdin.write(bytes([visit != current]) + rgb.tobytes())
            worker.stdin.flush()
            current = visit
            taken, objects = json.loads(worker.stdout.readline())
            seconds.update(act=ale.seconds, detect=taken)
            found = [
                (OCATARI_CLASSES[name], None, (x, y, w, h), (x, y + h - 1))
                for name, x, y, w, h in objects
                if name in OCATARI_CLASSES  # its platforms are scenery, like our trees
            ]
            score.add(pitfall.expected(ram), found)
    return score, seconds


def count_harry(seen):
    """Frames by what Harry is doing, and by whether the body found is where RAM puts it."""
    doing, steady = Counter(), Counter()
    for ram, detections in seen:
        y, pose = ram[truth.HARRY_Y], ram[truth.HARRY_POSE]
        doing["in the tunnel"] += bool(64 < y < 100)
        doing["jumping"] += bool(0 < ram[truth.JUMP_PHASE] < 32)
        doing["swinging"] += bool(pose == 6)
        doing["climbing"] += bool(pose > 6)
        doing["kneeling"] += bool(ram[truth.KNEEL_OFFSET])
        doing["sinking"] += bool(truth.SURFACE_Y < y < 54 and not ram[truth.HAS_LADDER])
        if "harry" in dict(truth.sprites(ram)):
            kind = "whole" if pitfall.harry_is_whole(ram) else "partly hidden"
            steady[kind] += 1
            steady[kind, "exact"] += [d.body for d in detections if d.cls == "harry"] == [
                pitfall.harry_body(ram)
            ]
    return doing, steady


def cost(seconds, frames):
    detect, track, act = (1e6 * seconds[key] / frames for key in ("detect", "track", "act"))
    return f"{(detect + track) / act:.2f} acts ({detect:.0f} + {track:.0f} us; act {act:.0f} us)"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2600)
    parser.add_argument("--frames", type=int, default=100, help="in each of the 255 screens")
    parser.add_argument("--ocatari", metavar="PYTHON", help="an interpreter that has OCAtari")
    args = parser.parse_args()
    cv2.setNumThreads(1)

    seen, seconds = run_ours(args.seed, args.frames, 1)
    ticks, tick_seconds = run_ours(args.seed, args.frames, 4)
    ours = pitfall.Score()
    for ram, detections in seen:
        ours.add(pitfall.expected(ram), pitfall.reported(detections))
    scores = {"ours": ours}
    costs = {"ours": cost(seconds, len(seen))}
    costs["ours, every 4th frame"] = cost(tick_seconds, len(ticks))
    if args.ocatari:
        scores["OCAtari"], seconds = run_ocatari(args.ocatari, args.seed, args.frames)
        costs["OCAtari"] = cost(seconds, len(seen))

    doing, steady = count_harry(seen)
    print(f"{len(seen)} frames of {len({ram[truth.ROOM] for ram, _ in seen})} screens")
    print("Harry is", ", ".join(f"{what} in {n}" for what, n in doing.items()), end="\n\n")
    heads = [f"{name} {measure}" for name in scores for measure in ("recall", "precision")]
    print("| class | objects | ours exact |", " | ".join(heads), "|")
    print("|---" * (3 + len(heads)) + "|")
    for cls in [*sorted(ours.true), None]:
        n, exact = (c[cls] if cls else c.total() for c in (ours.true, ours.exact))
        cells = [f"{v:.2%}" for s in scores.values() for v in (s.recall(cls), s.precision(cls))]
        print(f"| {cls or 'all'} | {n} | {exact / n:.2%} |", " | ".join(cells), "|")
    print()
    for name, score in scores.items():
        print(f"frames wholly right, {name}: {score.right / score.frames:.2%}")
    for kind in ("whole", "partly hidden"):
        print(f"Harry's body exact, {kind}: {steady[kind, 'exact']} of {steady[kind]} frames")
    for name, text in costs.items():
        print(f"detect + track, {name}: {text}")


if __name__ == "__main__":
    with recording("detection"):
        main()

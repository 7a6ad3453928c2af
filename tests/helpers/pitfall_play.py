"""Seeded, varied play on the real emulator, and the scoring of detections against RAM."""

import math
import random
from collections import Counter
from functools import cache

from ale_py import Action as A

import pitfall_truth as truth
from oomdp_roms import load_profile

_MOVES = (A.RIGHT, A.LEFT, A.RIGHTFIRE, A.LEFTFIRE, A.FIRE, A.NOOP, A.UP, A.DOWN)
_WEIGHTS = (5, 4, 3, 3, 1, 1, 1, 1)


def play(ale, seed, frames, rooms=truth.ROOMS):
    """Yield (visit, RGB frame, RAM) for `frames` consecutive frames of a visit to each room.

    The one frame of a respawn in which RAM and picture disagree has no truth, and is left out.
    """
    rng = random.Random(seed)
    ale.reset_game()
    start = ale.cloneState()
    for visit, room in enumerate(rooms):
        while True:
            ale.restoreState(start)
            actions = _begin(ale, rng, room)
            ram = ale.getRAM()
            if ram[truth.ROOM] == room and 8 <= ram[truth.HARRY_X] <= 148:
                break  # or else the head start has taken him out of the room
        for _ in range(frames):
            ale.act(next(actions))
            ram = ale.getRAM()
            if truth.in_sync(ram):
                yield visit, ale.getScreenRGB(), ram


def _begin(ale, rng, room):
    """Put Harry somewhere in `room`, at a random phase of its moving things; give his actions."""
    truth.goto_room(ale, room, underground=False)
    ale.setRAM(truth.CLOCK, rng.randrange(256))
    ram = ale.getRAM()
    kinds = ["surface", "surface", "tunnel", "object"]
    kinds += ["ladder"] * 3 * bool(ram[truth.HAS_LADDER])
    kinds += ["swing"] * 2 * bool(truth.vine_tip(ram))
    kinds += ["treasure"] * 3 * bool(ram[truth.SCENE] == 5)
    kind = rng.choice(kinds)
    for _ in range(rng.randrange(286 if truth.vine_tip(ram) else 40)):
        ale.act(A.NOOP)
    if kind == "swing":
        _grab_vine(ale)
        return _wander(rng, [(A.NOOP, rng.randrange(20, 140)), (A.DOWN, 8)])
    if kind == "ladder":
        _place(ale, 76, truth.TUNNEL_Y)
        for _ in range(rng.randrange(4, 70)):
            ale.act(A.UP)
        return _wander(rng, [(A.UP, rng.randrange(60)), (rng.choice(_MOVES), 30)])
    if kind == "tunnel":
        wall = int(ale.getRAM()[truth.UNDER_X])
        _place(ale, rng.choice([x for x in range(8, 149) if abs(x - wall) > 10]), truth.TUNNEL_Y)
    elif kind == "surface":
        _place(ale, rng.randrange(8, 149), truth.SURFACE_Y)
    else:
        side = rng.choice((-1, 1))
        x = int(ale.getRAM()[truth.OBJECT_X]) + side * rng.randrange(9, 18)
        _place(ale, min(max(x, 8), 148), truth.SURFACE_Y)
        return _wander(rng, [(A.LEFT if side > 0 else A.RIGHT, rng.randrange(10, 40))])
    # A head start lets short visits reach the ends of deaths and respawns too.
    actions = _wander(rng, [])
    for _ in range(rng.choice((0, 0, 0, rng.randrange(220)))):
        ale.act(next(actions))
    return actions


def _place(ale, x, y):
    # Moved into the tunnel while a log hits him, he dies kneeling, which no play can bring about.
    for _ in range(64):
        if not ale.getRAM()[truth.KNEEL_OFFSET]:
            break
        ale.act(A.NOOP)
    ale.setRAM(truth.HARRY_X, x)
    ale.setRAM(truth.HARRY_Y, y)
    ale.act(A.NOOP)


def _grab_vine(ale):
    """Wait at the left bank until the vine comes, and jump at it."""
    _place(ale, 36, truth.SURFACE_Y)
    for _ in range(300):
        ale.act(A.NOOP)
        if truth.vine_tip(ale.getRAM())[0] < 50:
            break
    for _ in range(32):
        ale.act(A.RIGHTFIRE)
        if ale.getRAM()[truth.ON_VINE]:
            break


def _wander(rng, opening):
    """The (action, frames) pairs of `opening`, then random ones for ever."""
    for action, frames in opening:
        yield from [action] * frames
    while True:
        yield from rng.choices(_MOVES, _WEIGHTS) * rng.randrange(4, 36)


@cache
def appearance():
    """The `[screen]` and `[classes]` tables of the shipped profile."""
    return load_profile("pitfall").appearance


def expected(ram):
    """[(class, attribute, box, tip)] from RAM, under the profile's names."""
    objects = []
    for name, *box in truth.truth(ram):
        cls, attribute = name, None
        if name.startswith("crocodile"):
            cls, attribute = "crocodile", name.endswith("open")
        elif name in truth.TREASURES:
            cls, attribute = "treasure", name
        objects.append((cls, attribute, tuple(box), truth.vine_tip(ram) if cls == "vine" else None))
    return objects


def reported(detections):
    """Detections in the form of `expected`. Trees have no ground truth."""
    return [
        (d.cls, d.attrs[0][1] if d.attrs and d.cls != "harry" else None, d[1:5], d.anchor)
        for d in detections
        if d.cls != "tree"
    ]


def harry_body(ram):
    """Where RAM puts Harry's body in the frame just drawn."""
    y = int(ram[truth.HARRY_Y])
    if y == truth.SURFACE_Y + 1 and ram[truth.JUMP_PHASE] == 32:
        y -= 1  # a fall starts after the frame is drawn
    return int(ram[truth.HARRY_X]), (y + 72) % 256, 8, 21


def harry_is_whole(ram):
    """Whether every row of his sprite is drawn."""
    values = [int(v) for v in ram]
    sprite = truth._sprite(values, truth.HARRY_SHAPE, truth.HARRY_COLOURS, 22, 0, 21)
    drawn = dict(truth.sprites(ram)).get("harry", ())
    return len({p[1] for p in drawn}) >= len({p[1] for p in sprite})


def iou(a, b):
    w = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    h = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    shared = max(w, 0) * max(h, 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def _matches(true, found):
    if true[0] != found[0]:
        return False
    return math.dist(true[3], found[3]) <= 2 if true[0] == "vine" else iou(true[2], found[2]) >= 0.5


class Score:
    """Counts by class. A match has the same class and IoU >= 0.5, or a vine's tip within 2 px."""

    def __init__(self):
        self.true, self.found, self.matched = Counter(), Counter(), Counter()
        self.exact = Counter()  # matches whose box (a vine's tip) and attribute are equal too
        self.frames = self.right = 0

    def add(self, true, found):
        """Score one frame, and say whether it is wholly right."""
        self.true.update(t[0] for t in true)
        self.found.update(f[0] for f in found)
        spare, hits = list(found), 0
        for t in true:
            if match := next((f for f in spare if _matches(t, f)), None):
                spare.remove(match)
                hits += 1
                place = 3 if t[0] == "vine" else 2
                self.matched[t[0]] += 1
                self.exact[t[0]] += t[1] == match[1] and t[place] == tuple(match[place])
        right = hits == len(true) == len(found)
        self.frames += 1
        self.right += right
        return right

    def recall(self, cls=None):
        return _share(self.matched, self.true, cls)

    def precision(self, cls=None):
        return _share(self.matched, self.found, cls)


def _share(part, whole, cls):
    a, b = (part[cls], whole[cls]) if cls else (part.total(), whole.total())
    return a / b if b else math.nan

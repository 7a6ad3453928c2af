"""From trails to classes: sprites that turn into one another are poses of one thing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from oomdp_perception.discovery.trails import Sighting, Trail
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.segments import Sprite

# Two sprites are linked if this share of the changes of each, or more, is to the other's family.
_LINK_SHARE = 0.12
_BESIDE_SHARE = 0.3
# A colour is another's if others are drawn in it so many times as much.
_FOREIGN_TIMES = 5
_RARE_TICKS, _LASTING_TICKS = 3, 8


class Family:
    """A class in the making: its trails, and the ticks for which each of their sprites was seen."""

    def __init__(self, trails: Sequence[Trail], sprites: Counter[Sprite]) -> None:
        self.trails, self.sprites, self.ticks = list(trails), sprites, sprites.total()

    @staticmethod
    def joined(families: Sequence["Family"]) -> "Family":
        sprites = sum((family.sprites for family in families), Counter[Sprite]())
        return Family([trail for family in families for trail in family.trails], sprites)

    @cached_property
    def outlines(self) -> Counter[Outline]:
        found = Counter[Outline]()
        for sprite, ticks in self.sprites.items():
            found[sprite.outline] += ticks
        return found

    @cached_property
    def colours(self) -> set[int]:
        """The commonest colour of each of its sprites."""
        return {next(iter(sprite.colours)) for sprite in self.sprites}

    @cached_property
    def coats(self) -> Counter[frozenset[int]]:
        """The ticks for which it was seen in each set of colours."""
        found = Counter[frozenset[int]]()
        for sprite, ticks in self.sprites.items():
            found[frozenset(sprite.colours)] += ticks
        return found

    def pixels_in(self, colour: int) -> int:
        """Summed over the ticks."""
        return sum(ticks * sprite.colours.get(colour, 0) for sprite, ticks in self.sprites.items())

    @cached_property
    def main(self) -> Outline:
        return self.outlines.most_common(1)[0][0]

    @cached_property
    def travellers(self) -> list[Trail]:
        return [trail for trail in self.trails if trail.travels]

    @cached_property
    def moves(self) -> bool:
        """Whether it spends a fair part of its time travelling. A chance link does not count."""
        return 20 * sum(t.end - t.start for t in self.travellers) > self.ticks

    @cached_property
    def lively(self) -> bool:
        """Whether it often moves or changes pose. A label stays put even as the view scrolls."""
        return 25 * sum(len(trail.steps) for trail in self.trails) > self.ticks

    @cached_property
    def blocky(self) -> bool:
        sightings = self.sightings()
        return 2 * sum(seen.blocky for _, seen in sightings) > len(sightings)

    @cached_property
    def lasts(self) -> bool:
        """Whether it mostly stays a while, as a spark or a ripple does not."""
        durations = [trail.end - trail.start for trail in self.trails]
        return 2 * sum(d for d in durations if d >= _LASTING_TICKS) > sum(durations)

    @cached_property
    def axes(self) -> tuple[bool, bool]:
        """Whether it moves across, and whether up or down."""
        steps = [step for trail in self.travellers for step in trail.steps]
        across, down = (sum(bool(step[axis]) for step in steps) for axis in (1, 2))
        return 20 * across > down, 20 * down > across

    def sightings(self, trails: Iterable[Trail] | None = None) -> list[tuple[int, Sighting]]:
        chosen = self.trails if trails is None else trails
        return [
            (tick, s) for trail in chosen for tick, s in trail.changes if s.sprite in self.sprites
        ]

    def at(self, tick: int) -> list[Sighting]:
        return [trail.at(tick) for trail in self.trails if trail.start <= tick < trail.end]

    def counts(self, ticks: int) -> list[int]:
        """How many there are at each tick."""
        changes = [0] * (ticks + 1)
        for trail in self.trails:
            changes[trail.start] += 1
            changes[trail.end] -= 1
        total = 0
        return [total := total + change for change in changes[:-1]]


def find_families(trails: Sequence[Trail]) -> list[Family]:
    """Sprites that are alike or follow one another, as families, the most seen first."""
    ticks, links = Counter[Sprite](), Counter[tuple[Sprite, Sprite]]()
    for trail in trails:
        for seen, duration in trail.spans():
            ticks[seen.sprite] += duration
        links.update((a.sprite, b.sprite) for (_, a), (_, b) in pairwise(trail.changes))
    sets = DisjointSet(sprite for sprite, n in ticks.most_common() if n >= _RARE_TICKS)
    first: dict[tuple[Outline, int], Sprite] = {}
    for sprite in list(sets):
        for outline in (sprite.outline, sprite.outline.mirrored()):
            sets.merge(sprite, first.setdefault((outline, next(iter(sprite.colours))), sprite))
    _merge_linked(sets, links)
    members: dict[Sprite, tuple[list[Trail], Counter[Sprite]]] = {}
    for sprite in sets:
        members.setdefault(sets[sprite], ([], Counter()))[1][sprite] = ticks[sprite]
    for trail in trails:
        votes = Counter[Sprite]()
        for seen, duration in trail.spans():
            if seen.sprite in sets:
                votes[sets[seen.sprite]] += duration
        for root, _ in votes.most_common(1):
            members[root][0].append(trail)
    return sorted((Family(*each) for each in members.values() if each[0]), key=lambda f: -f.ticks)


def merge_recoloured(families: Sequence[Family]) -> list[Family]:
    """Join the families whose usual outline another has too, in other colours."""
    sets = DisjointSet(families)
    for a in families:
        for b in families:
            shared = max(b.outlines[a.main], b.outlines[a.main.mirrored()]) if a.main.telling else 0
            if 20 * shared > b.ticks:
                sets.merge(a, b)
    groups: dict[Family, list[Family]] = {}
    for family in families:
        groups.setdefault(sets[family], []).append(family)
    return sorted(map(Family.joined, groups.values()), key=lambda family: -family.ticks)


def split_look_alikes(family: Family, ticks: int) -> list[Family]:
    """The family in its usual colours, then those of it that show beside that one in others.

    Cars of one outline are one family if most of each is black, whatever their paint.
    """
    usual = family.coats.most_common(1)[0][0]
    shown, beside = [False] * ticks, Counter[frozenset[int]]()
    spans = [
        (frozenset(seen.sprite.colours), tick, duration)
        for trail in family.trails
        for (tick, _), (seen, duration) in zip(trail.changes, trail.spans())
    ]
    for coat, tick, duration in spans:
        if coat == usual:
            shown[tick : tick + duration] = [True] * duration
    for coat, tick, duration in spans:
        beside[coat] += sum(shown[tick : tick + duration])
    # A shadow has fewer colours than its owner, and an overlap has more: neither is another coat.
    paints = {
        colour
        for coat, n in family.coats.items()
        if coat - usual and usual - coat and beside[coat] >= max(_BESIDE_SHARE * n, _LASTING_TICKS)
        for colour in coat - usual
    }

    def is_other(sprite: Sprite) -> bool:
        return not (paints.isdisjoint(sprite.colours) or usual.issubset(sprite.colours))

    sides: list[tuple[list[Trail], Counter[Sprite]]] = [([], Counter()), ([], Counter())]
    for sprite, n in family.sprites.items():
        sides[is_other(sprite)][1][sprite] = n
    for trail in family.trails:
        other = sum(duration for seen, duration in trail.spans() if is_other(seen.sprite))
        sides[2 * other > trail.end - trail.start][0].append(trail)
    return [Family(*side) for side in sides] if all(map(all, sides)) else [family]


def without_fringes(family: Family, others: Sequence[Family]) -> Family:
    """Less its sprites that are only itself with something of `others` stuck to it.

    Their colours would let those others pass for it.
    """
    usual = family.coats.most_common(1)[0][0]
    foreign = {
        colour
        for colour in {colour for coat in family.coats for colour in coat - usual}
        if sum(other.pixels_in(colour) for other in others)
        > _FOREIGN_TIMES * family.pixels_in(colour)
    }
    own = {
        sprite: ticks
        for sprite, ticks in family.sprites.items()
        if foreign.isdisjoint(sprite.colours) or not usual.issubset(sprite.colours)
    }
    return Family(family.trails, Counter(own))


def _merge_linked(sets: DisjointSet, links: Counter[tuple[Sprite, Sprite]]) -> None:
    """Again and again, join each set to the larger one that it most often turns into."""
    links = Counter({(a, b): n for (a, b), n in links.items() if a in sets and b in sets})
    while True:
        total, between = Counter[Sprite](), Counter[tuple[Sprite, Sprite]]()
        for (a, b), n in links.items():
            a, b = sets[a], sets[b]
            if a is not b:
                between.update({(a, b): n, (b, a): n})
            # A sprite that only moves says nothing about poses.
            total.update({a: n, b: n} if a is not b else {a: n / 8})
        best: dict[Sprite, Sprite] = {}
        for (a, b), n in between.most_common():
            if n >= max(2, _LINK_SHARE * total[a]) and total[a] <= total[b]:
                best.setdefault(a, b)
        if not best:
            return
        for a, b in best.items():
            sets.merge(a, b)

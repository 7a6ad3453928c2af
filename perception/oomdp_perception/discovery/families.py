"""From tracklets to candidate classes: sprites that turn into one another are one class."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from oomdp_perception.discovery.tracklets import PlacedSprite, Tracklet
from oomdp_perception.shapes import Outline
from oomdp_perception.sprites.segments import SpriteImage

# Two sets of sprites are joined if this share of one's changes, or more, is to or from the other.
_LINK_SHARE = 0.12
# A sprite that only moves says little about poses, so this many moves count as one change.
_MOVES_A_CHANGE = 8
# Other colours are a look-alike's if they show beside the usual ones for this share of their time.
_BESIDE_SHARE = 0.3
# A colour belongs to other families if they are drawn in it this many times as much.
_FOREIGN_TIMES = 5
# A count is taken for chance unless it is more than one part in this many.
CHANCE_ONE_IN = 20
# A family is lively if it moves or changes pose in more than one tick of this many.
_LIVELY_ONE_IN = 25
_MIN_SPRITE_TICKS = 3
# An object lasts if it stays for the first of these times. The second is a long while.
LASTING_TICKS, LONG_TICKS = 8, 64

ColourSet = frozenset[int]


class Family:
    """A candidate class: its tracklets, and the ticks for which each of its sprites was seen.

    `ticks` is their sum, so a family of two objects that are always in sight has twice the film's.
    """

    def __init__(self, tracklets: Sequence[Tracklet], sprites: Counter[SpriteImage]) -> None:
        self.tracklets, self.sprites, self.ticks = list(tracklets), sprites, sprites.total()

    @staticmethod
    def joined(families: Sequence["Family"]) -> "Family":
        sprites = sum((family.sprites for family in families), Counter[SpriteImage]())
        return Family([each for family in families for each in family.tracklets], sprites)

    @cached_property
    def outlines(self) -> Counter[Outline]:
        """The ticks for which it was seen in each outline."""
        found = Counter[Outline]()
        for sprite, ticks in self.sprites.items():
            found[sprite.outline] += ticks
        return found

    @cached_property
    def main(self) -> Outline:
        """Its commonest outline, short of any scrap that shows when it is mostly hidden."""
        areas = np.repeat([each.pixels for each in self.outlines], list(self.outlines.values()))
        least = np.median(areas) / 2
        return next(each for each, _ in self.outlines.most_common() if each.pixels >= least)

    @cached_property
    def colours(self) -> set[int]:
        """The commonest colour of each of its sprites."""
        return {sprite.main_colour for sprite in self.sprites}

    @cached_property
    def colour_sets(self) -> Counter[ColourSet]:
        """The ticks for which it was seen in each set of colours."""
        found = Counter[ColourSet]()
        for sprite, ticks in self.sprites.items():
            found[frozenset(sprite.colours)] += ticks
        return found

    @cached_property
    def usual_colours(self) -> ColourSet:
        [(colours, _)] = self.colour_sets.most_common(1)
        return colours

    @cached_property
    def travellers(self) -> list[Tracklet]:
        """Those that travel in its own sprites, and not just as something that it was taken for."""
        return [each for each in self.tracklets if each.travels and self._has_own_move(each)]

    def _has_own_move(self, tracklet: Tracklet) -> bool:
        own = [placed for _, placed in tracklet.changes if placed.sprite in self.sprites]
        return len({placed.place for placed in own}) > 2

    @cached_property
    def moves(self) -> bool:
        """Whether it spends a fair part of its time travelling. A chance link does not count."""
        return CHANCE_ONE_IN * sum(each.duration for each in self.travellers) > self.ticks

    @cached_property
    def lively(self) -> bool:
        """Whether it often moves or changes pose. A label stays put even as the view scrolls."""
        return _LIVELY_ONE_IN * sum(len(each.steps) for each in self.tracklets) > self.ticks

    @cached_property
    def blocky(self) -> bool:
        """Whether it is mostly made of whole playfield cells."""
        sightings = self.sightings()
        return 2 * sum(placed.blocky for _, placed in sightings) > len(sightings)

    @cached_property
    def lasts(self) -> bool:
        """Whether it mostly stays a while, as a spark or a ripple does not."""
        durations = [tracklet.duration for tracklet in self.tracklets]
        return 2 * sum(d for d in durations if d >= LASTING_TICKS) > sum(durations)

    @cached_property
    def axes(self) -> tuple[bool, bool]:
        """Whether it moves across, and whether it moves up or down."""
        steps = [step for tracklet in self.travellers for step in tracklet.steps]
        across = sum(step.dx != 0 for step in steps)
        down = sum(step.dy != 0 for step in steps)
        return CHANCE_ONE_IN * across > down, CHANCE_ONE_IN * down > across

    def pixels_in(self, colour: int) -> int:
        """Its pixels of one colour, summed over the ticks."""
        return sum(ticks * sprite.colours.get(colour, 0) for sprite, ticks in self.sprites.items())

    def sightings(
        self, tracklets: Iterable[Tracklet] | None = None
    ) -> list[tuple[int, PlacedSprite]]:
        """The changes that show one of its sprites, in `tracklets` or else in all its own."""
        return [
            (tick, placed)
            for tracklet in (self.tracklets if tracklets is None else tracklets)
            for tick, placed in tracklet.changes
            if placed.sprite in self.sprites
        ]

    def at(self, tick: int) -> list[PlacedSprite]:
        """Its objects at one tick."""
        return [each.at(tick) for each in self.tracklets if each.start <= tick < each.end]

    def counts(self, ticks: int) -> list[int]:
        """How many objects it has at each of the film's `ticks`."""
        changes = [0] * (ticks + 1)
        for tracklet in self.tracklets:
            changes[tracklet.start] += 1
            changes[tracklet.end] -= 1
        return list(accumulate(changes[:-1]))


def find_families(tracklets: Sequence[Tracklet]) -> list[Family]:
    """Group the sprites that are alike or turn into one another. The most seen family is first."""
    ticks, links = Counter[SpriteImage](), Counter[tuple[SpriteImage, SpriteImage]]()
    spans = Counter[SpriteImage]()
    for tracklet in tracklets:
        for _, placed, duration in tracklet.spans():
            ticks[placed.sprite] += duration
            spans[placed.sprite] += 1
        links.update((a.sprite, b.sprite) for (_, a), (_, b) in pairwise(tracklet.changes))
    sets = DisjointSet(sprite for sprite, n in ticks.most_common() if n >= _MIN_SPRITE_TICKS)
    _merge_alike(sets)
    _merge_linked(sets, links)

    roots = _roots(sets, ticks, spans, film_ticks=max((each.end for each in tracklets), default=0))
    sprites_by_root: dict[SpriteImage, Counter[SpriteImage]] = {}
    for sprite, root in roots.items():
        sprites_by_root.setdefault(root, Counter())[sprite] = ticks[sprite]
    tracklets_by_root: dict[SpriteImage | None, list[Tracklet]] = {}
    for tracklet in tracklets:
        tracklets_by_root.setdefault(_usual_root(tracklet, roots), []).append(tracklet)
    return _most_seen_first(
        Family(tracklets_by_root[root], sprites)
        for root, sprites in sprites_by_root.items()
        if root in tracklets_by_root
    )


def merge_recoloured(families: Sequence[Family]) -> list[Family]:
    """Join the families whose usual outline another has too, in other colours."""
    sets = DisjointSet(families)
    often_in: dict[Outline, list[Family]] = {}
    for family in families:
        for outline, ticks in family.outlines.items():
            if CHANCE_ONE_IN * ticks > family.ticks:
                often_in.setdefault(outline, []).append(family)
    for family in families:
        if family.main.is_distinctive:
            for outline in (family.main, family.main.mirrored()):
                for other in often_in.get(outline, ()):
                    sets.merge(family, other)
    by_root: dict[Family, list[Family]] = {}
    for family in families:
        by_root.setdefault(sets[family], []).append(family)
    return _most_seen_first(map(Family.joined, by_root.values()))


def split_look_alikes(family: Family, ticks: int) -> list[Family]:
    """The family in its usual colours, and then those of it that show beside that one in others.

    Cars of one outline begin as one family if most of each is black, whatever their paint.
    """
    usual, foreign = family.usual_colours, _look_alike_colours(family, ticks)

    def is_look_alike(sprite: SpriteImage) -> bool:
        return not foreign.isdisjoint(sprite.colours) and not usual.issubset(sprite.colours)

    own_sprites, other_sprites = Counter[SpriteImage](), Counter[SpriteImage]()
    for sprite, n in family.sprites.items():
        (other_sprites if is_look_alike(sprite) else own_sprites)[sprite] = n
    own_tracklets: list[Tracklet] = []
    other_tracklets: list[Tracklet] = []
    for tracklet in family.tracklets:
        as_other = sum(n for _, placed, n in tracklet.spans() if is_look_alike(placed.sprite))
        (other_tracklets if 2 * as_other > tracklet.duration else own_tracklets).append(tracklet)
    if own_sprites and other_sprites and own_tracklets and other_tracklets:
        return [Family(own_tracklets, own_sprites), Family(other_tracklets, other_sprites)]
    return [family]


def without_fringes(family: Family, others: Sequence[Family]) -> Family:
    """The family, less the sprites that are only itself with something of `others` stuck to it.

    Their colours would let those others pass for it.
    """
    usual = family.usual_colours
    unusual = {colour for colours in family.colour_sets for colour in colours - usual}
    foreign = {
        colour
        for colour in unusual
        if sum(other.pixels_in(colour) for other in others)
        > _FOREIGN_TIMES * family.pixels_in(colour)
    }
    own = {
        sprite: ticks
        for sprite, ticks in family.sprites.items()
        if foreign.isdisjoint(sprite.colours) or not usual.issubset(sprite.colours)
    }
    return Family(family.tracklets, Counter(own))


def _most_seen_first(families: Iterable[Family]) -> list[Family]:
    return sorted(families, key=lambda family: -family.ticks)


def _roots(
    sets: DisjointSet, ticks: Counter[SpriteImage], spans: Counter[SpriteImage], film_ticks: int
) -> dict[SpriteImage, SpriteImage]:
    """For each sprite, the one that stands for its family. `spans` counts its stays in one place.

    A fixture is parted from the things that move, which only seem to turn into it as they pass.
    """
    roots: dict[SpriteImage, SpriteImage] = {sprite: sets[sprite] for sprite in sets}
    members: dict[SpriteImage, list[SpriteImage]] = {}
    for sprite, root in roots.items():
        members.setdefault(root, []).append(sprite)
    for sprites in members.values():
        resting = [each for each in sprites if ticks[each] >= LASTING_TICKS * spans[each]]
        fixtures = [each for each in resting if 2 * ticks[each] > film_ticks]
        moving = [each for each in sprites if each not in resting]
        if fixtures and CHANCE_ONE_IN * sum(ticks[each] for each in moving) > film_ticks:
            for sprite in sprites:
                roots[sprite] = fixtures[0] if sprite in fixtures else moving[0]
    return roots


def _usual_root(tracklet: Tracklet, roots: dict[SpriteImage, SpriteImage]) -> SpriteImage | None:
    """The root of the set whose sprites the tracklet shows for longest; None if all are rare."""
    votes = Counter[SpriteImage]()
    for _, placed, duration in tracklet.spans():
        if placed.sprite in roots:
            votes[roots[placed.sprite]] += duration
    return max(votes, key=lambda root: votes[root], default=None)


def _look_alike_colours(family: Family, ticks: int) -> set[int]:
    """The colours of those of its objects that are often in sight together with the usual one."""
    usual = family.usual_colours
    spans = [
        (frozenset(placed.sprite.colours), tick, duration)
        for tracklet in family.tracklets
        for tick, placed, duration in tracklet.spans()
    ]
    usual_shows = [False] * ticks
    for colours, tick, duration in spans:
        if colours == usual:
            usual_shows[tick : tick + duration] = [True] * duration
    ticks_beside = Counter[ColourSet]()
    for colours, tick, duration in spans:
        ticks_beside[colours] += sum(usual_shows[tick : tick + duration])
    found: set[int] = set()
    for colours, n in family.colour_sets.items():
        # A shadow has fewer colours than its owner, and an overlap more. Neither is a look-alike.
        differs_both_ways = colours - usual and usual - colours
        if differs_both_ways and ticks_beside[colours] >= max(_BESIDE_SHARE * n, LASTING_TICKS):
            found |= colours - usual
    return found


def _merge_alike(sets: DisjointSet) -> None:
    """Join the sprites that have the same main colour, and the same outline or its mirror image."""
    first_with: dict[tuple[Outline, int], SpriteImage] = {}
    for sprite in list(sets):
        for outline in (sprite.outline, sprite.outline.mirrored()):
            sets.merge(sprite, first_with.setdefault((outline, sprite.main_colour), sprite))


def _merge_linked(sets: DisjointSet, links: Counter[tuple[SpriteImage, SpriteImage]]) -> None:
    """Join each set to the larger one that it most often turns into, until none is left to join."""
    links = Counter({(a, b): n for (a, b), n in links.items() if a in sets and b in sets})
    while True:
        changes: dict[SpriteImage, float] = dict.fromkeys(sets, 0)
        between = Counter[tuple[SpriteImage, SpriteImage]]()
        for (one, other), n in links.items():
            a, b = sets[one], sets[other]
            if a is b:
                changes[a] += n / _MOVES_A_CHANGE
                continue
            between[a, b] += n
            between[b, a] += n
            changes[a] += n
            changes[b] += n
        joins: dict[SpriteImage, SpriteImage] = {}
        for (a, b), n in between.most_common():
            if n >= max(2, _LINK_SHARE * changes[a]) and changes[a] <= changes[b]:
                joins.setdefault(a, b)
        if not joins:
            return
        for a, b in joins.items():
            sets.merge(a, b)

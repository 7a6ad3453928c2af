"""Sprites that no class describes, known by the objects whose places they take."""

import math
from collections.abc import Sequence

from oomdp_perception.appearance import Appearance
from oomdp_perception.detection import SPRITE_SPEED, Box, Detection, anchor_of, centred_start
from oomdp_perception.shapes import PART_LIKENESS, POSE_LIKENESS, size_likeness


class Continuity:
    """Gives an unmatched sprite the class of the object that has just vanished where it is.

    So an object keeps its class as it flashes, takes a new pose or is partly hidden.
    `adopted` maps each such sprite of the latest observation to the detection that it became.
    """

    def __init__(self, appearance: Appearance, player: str) -> None:
        self.appearance, self._player = appearance, player
        self.adopted: dict[Detection, Detection] = {}
        self._unmatched = appearance.unmatched_class
        self._sees_player = False
        self._latest: Sequence[Detection] = ()

    def update(self, detections: tuple[Detection, ...], elapsed: int) -> tuple[Detection, ...]:
        """The detections of an observation, `elapsed` frames after the last, with their classes."""
        previous, before = self._latest, self.adopted
        self._latest = detections
        self.adopted = {d: before[d] for d in detections if d in before} if before else {}
        classes = {d.cls for d in detections}
        was_seen, self._sees_player = self._sees_player, self._player in classes
        is_lost = was_seen and not self._sees_player
        if (is_lost or self._unmatched in classes) and detections != previous:
            earlier, present = set(previous), set(detections)
            gone = [before.get(d, d) for d in previous if d not in present]
            new = [d for d in detections if d not in earlier]
            self._adopt(gone, new, SPRITE_SPEED * elapsed // 2)
        if not self.adopted:
            return detections
        self._sees_player |= any(d.cls == self._player for d in self.adopted.values())
        return tuple([self.adopted.get(d, d) for d in detections])

    def _adopt(self, gone: list[Detection], new: list[Detection], reach: int) -> None:
        """Add to `adopted` those of the `new` strangers that continue an object that has `gone`."""
        heirs = [d for d in new if d.cls != self._unmatched]
        for stranger in new:
            if stranger.cls != self._unmatched:
                continue
            vanished = [
                former
                for former in gone
                if stranger.is_near(former, reach)
                and not any(d.cls == former.cls and former.is_near(d, reach) for d in heirs)
            ]
            if vanished and (former := self._former_self(stranger, vanished)):
                self.adopted[stranger] = self._continued(former, stranger)
                heirs.append(self.adopted[stranger])
        if not any(d.cls == self._player for d in heirs) and not self._sees_player:
            self._adopt_glimpse(gone, new, 2 * reach)

    def _adopt_glimpse(self, gone: list[Detection], new: list[Detection], reach: int) -> None:
        """Take for the player a part of it that has a class of its own, such as its head."""
        spec = self.appearance.classes[self._player]
        parts = [d for d in new if spec.has_colour(d.colour) and d not in self.adopted]
        for player in (d for d in gone if d.cls == self._player and spec.is_sprite):
            for part in sorted(parts, key=lambda d: -d.w * d.h):
                if part.is_near(player, reach) and _is_glimpse(part, player, gone, reach):
                    self.adopted[part] = self._continued(player, part)
                    return

    def _former_self(self, stranger: Detection, vanished: list[Detection]) -> Detection | None:
        """The nearest of the `vanished` that it could have been, unless that had no class."""
        alike = [d for d in vanished if self._could_become(d, stranger)]
        if not alike:
            return None
        former = min(alike, key=lambda d: math.dist(anchor_of(d.box), anchor_of(stranger.box)))
        return None if former.cls == self._unmatched else former

    def _could_become(self, former: Detection, stranger: Detection) -> bool:
        spec = self.appearance.classes[former.cls]
        if not spec.is_sprite:
            return False
        same_size = (former.w, former.h) == (stranger.w, stranger.h)
        if not (same_size or stranger.colour == former.colour or spec.has_colour(stranger.colour)):
            return False
        if spec.still:  # A thing that moves never joins a class of still things.
            return _lies_within(stranger, former.body)
        return size_likeness(former.size, stranger.size) >= POSE_LIKENESS

    def _continued(self, former: Detection, stranger: Detection) -> Detection:
        """The stranger, with the class and the pose of its former self."""
        spec, screen = self.appearance.classes[former.cls], self.appearance.screen
        body = stranger.box
        if spec.still:
            body = former.body
        elif spec.body:
            width, height = spec.body
            x = centred_start(stranger.x, stranger.w, width, screen.visible)
            y = centred_start(stranger.y, stranger.h, height, screen.rows_of_play)
            body = x, y, width, height
        colour, _ = stranger.attrs
        _, pose = former.attrs
        return Detection(former.cls, *stranger.box, (colour, pose), anchor_of(body), body)


def _is_glimpse(part: Detection, player: Detection, gone: list[Detection], reach: int) -> bool:
    """Whether `part` is less than the player, and was no other object before it took its place."""
    _, _, width, height = player.body
    if part.w > width or part.h >= height:
        return False
    sizes = player.size, (width, height, width * height)
    if all(size_likeness(size, part.size) < PART_LIKENESS for size in sizes):
        return False  # It may be a shot.
    is_newborn = not any(d.cls == part.cls and d.is_near(part, reach) for d in gone)
    return is_newborn or _lies_within(part, player.body, margin=2)


def _lies_within(detection: Detection, body: Box, margin: int = 0) -> bool:
    """Whether the detection's box is inside a body that is widened by `margin` pixels all round."""
    x, y, w, h = body
    across, down = detection.x - x, detection.y - y
    fits_across = -margin <= across <= w - detection.w + margin
    return fits_across and -margin <= down <= h - detection.h + margin

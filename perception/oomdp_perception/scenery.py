"""Which colours a game draws on which rows, and how well a frame keeps to them."""

from copy import copy
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Appearance, parse_colour
from oomdp_perception.detection import Image
from oomdp_perception.palette import Palette

BGR = "has its channels in BGR order, as OpenCV gives them; swap them with frame[..., ::-1]"
# The rest leaves room for classes that a profile in the making does not have yet.
_KNOWN_SHARE = 0.9
TINT = 6  # levels by which a colour may be off; the console's own differ by more


class Scenery:
    """The colours of a profile's classes and background. Only the classes' `rows` are judged."""

    def __init__(self, appearance: Appearance) -> None:
        screen, looks = appearance.screen, appearance.classes.values()
        everywhere = (0, screen.height - 1)
        own = [(c, look.rows or everywhere) for look in looks for c in look.colours]
        behind = [(b.colour, b.rows or everywhere) for b in screen.background]
        names = sorted({colour.lower() for colour, _ in own + behind})
        spans = [span for _, span in own] or [everywhere]
        self.complete = bool(behind)  # every colour of the game is listed
        self.rows = slice(min(s[0] for s in spans), max(s[1] for s in spans) + 1)
        self.colours: Image = np.array([parse_colour(c) for c in names], np.uint8).reshape(-1, 3)
        self.drawn: NDArray[np.bool_] = np.zeros((screen.height, len(names)), np.bool_)
        for colour, (first, last) in own + behind:
            self.drawn[first : last + 1, names.index(colour.lower())] = True
        self._palette = Palette(names)
        always = [names.index(b.colour.lower()) for b in screen.background if b.always]
        self._always = self.colours[always]
        self._always_labels = [self._palette.label(names[i]) for i in always]
        self._tinted = np.zeros(256, np.bool_)
        self._in_place = np.ones((screen.height, 256), np.bool_)
        labels = np.array([self._palette.label(colour) for colour in names], np.intp)
        # Greys are in every game, and what has equal red and blue is the same in BGR.
        self._tinted[labels] = self.colours[:, 0] != self.colours[:, 2]
        self._colourful = 2 * self._tinted.sum() > len(names)
        for label in {self._palette.label(colour) for colour, _ in behind}:
            self._in_place[:, label] = self.drawn[:, labels == label].any(axis=1)

    def on_any_row(self) -> Self:
        """A copy that lets each colour be drawn anywhere, as in a frame that is out of place."""
        other = copy(self)
        other.drawn = np.ones_like(self.drawn)
        return other

    def has_colours(self, frame: Image) -> bool:
        """Whether the frame is in the game's colours, as far as the profile can tell."""
        known, tinted = self._census(frame)
        return known and (tinted or not self._colourful)

    def unlisted(self, frame: Image) -> Image:
        """(N, 3): the frame's colours that the profile does not name."""
        pixels = frame[self.rows]
        return np.unique(pixels[self._palette.labels(pixels) == 0], axis=0)

    def is_bgr(self, frame: Image) -> bool:
        """Whether the frame is in the game's colours only once red and blue are swapped."""
        return not all(self._census(frame)) and all(self._census(frame[..., ::-1]))

    def is_in_place(self, frame: Image) -> bool:
        """Whether the background keeps to its rows. A shift by one row is enough to fail."""
        labels = self._palette.labels(frame[self.rows])
        strays = ~np.take_along_axis(self._in_place[self.rows], labels, axis=1)
        return bool(np.count_nonzero(strays) <= frame.shape[1] // 2)

    def likeness(self, frame: Image) -> float:
        """The share of a blurred frame that is near listed colours; 0 if it lacks an `always`."""
        pixels = np.ascontiguousarray(frame)
        if not all(_near(pixels, colour).any() for colour in self._always):
            return 0.0
        return float(np.any([_near(pixels, colour) for colour in self.colours], axis=0).mean())

    def _census(self, frame: Image) -> tuple[bool, bool]:
        """Whether the frame has the listed colours and few others, and whether one is tinted."""
        whole = self._palette.labels(frame)
        labels = whole[self.rows]
        enough = not self.complete or np.count_nonzero(labels) >= _KNOWN_SHARE * labels.size
        known = enough and all(label in whole for label in self._always_labels)
        return bool(known), bool(known and self._tinted[labels].any())


def _near(pixels: Image, colour: Image) -> NDArray[np.bool_]:
    low, high = colour.astype(float) - TINT, colour.astype(float) + TINT
    return np.asarray(cv2.inRange(pixels, low, high), np.bool_)

"""Which colours a game draws on which rows, and how well a frame keeps to them."""

from copy import copy
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Appearance, parse_colour
from oomdp_perception.detection import Image
from oomdp_perception.palette import UNLISTED, Palette

BGR = "has its channels in BGR order, as OpenCV gives them; swap them with frame[..., ::-1]"
# The share of a frame's pixels that must have listed colours. The rest leaves room for the classes
# that an unfinished profile does not have yet.
_LISTED_SHARE = 0.9
# The levels by which a colour may be off. The console's own colours differ by more.
COLOUR_TOLERANCE = 6
_LABELS = UNLISTED + 1


class _ColourCheck(NamedTuple):
    """What a frame's colours say about whether it is of the game."""

    listed: bool  # It has each colour that is `always` shown, and few unlisted ones.
    in_rgb_order: bool  # It is `listed`, and has a listed colour that would differ in BGR.


class Scenery:
    """The colours of a profile's classes and background, by which frames are checked.

    `colours` is (N, 3), and `drawn` is (height, N): whether each row may have each colour.
    `rows` are those in which any class may be. Only they are judged.
    `complete` says that the profile has a background, and so lists every colour of the game.
    """

    def __init__(self, appearance: Appearance) -> None:
        screen, specs = appearance.screen, appearance.classes.values()
        of_classes = [(c, spec.rows or screen.all_rows) for spec in specs for c in spec.colours]
        of_background = [(b.colour, b.rows or screen.all_rows) for b in screen.background]
        names = sorted({colour.lower() for colour, _ in of_classes + of_background})
        spans = [span for _, span in of_classes] or [screen.all_rows]
        self.complete = bool(of_background)
        self.rows = slice(min(first for first, _ in spans), max(last for _, last in spans) + 1)
        self.colours: Image = np.array([parse_colour(c) for c in names], np.uint8).reshape(-1, 3)
        self.drawn: NDArray[np.bool_] = np.zeros((screen.height, len(names)), np.bool_)
        for colour, (first, last) in of_classes + of_background:
            self.drawn[first : last + 1, names.index(colour.lower())] = True

        self._palette = Palette(names)
        always = [names.index(b.colour.lower()) for b in screen.background if b.always]
        self._always_colours = self.colours[always]
        self._always_labels = [self._palette.label(names[i]) for i in always]

        # Greys are in every game, and a colour with equal red and blue is the same in BGR.
        labels = np.array([self._palette.label(colour) for colour in names], np.intp)
        red, _, blue = self.colours.T
        self._differs_in_bgr = np.zeros(_LABELS, np.bool_)
        self._differs_in_bgr[labels] = red != blue
        self._is_colourful = 2 * self._differs_in_bgr.sum() > len(names)

        self._allowed_on_row = np.ones((screen.height, _LABELS), np.bool_)
        for label in {self._palette.label(colour) for colour, _ in of_background}:
            self._allowed_on_row[:, label] = self.drawn[:, labels == label].any(axis=1)

    def on_any_row(self) -> Self:
        """A copy that lets each colour be drawn anywhere, as in a frame that is out of place."""
        other = copy(self)
        other.drawn = np.ones_like(self.drawn)
        return other

    def has_colours(self, frame: Image) -> bool:
        """Whether the frame is in the game's colours, as far as the profile can tell."""
        check = self._check_colours(frame)
        return check.in_rgb_order if self._is_colourful else check.listed

    def unlisted(self, frame: Image) -> Image:
        """The frame's colours that the profile does not name, as an (N, 3) array."""
        pixels = frame[self.rows]
        return np.unique(pixels[self._palette.labels(pixels) == 0], axis=0)

    def is_bgr(self, frame: Image) -> bool:
        """Whether the frame is in the game's colours only once red and blue are swapped."""
        if self._check_colours(frame).in_rgb_order:
            return False
        return self._check_colours(frame[..., ::-1]).in_rgb_order

    def is_in_place(self, frame: Image) -> bool:
        """Whether the background keeps to its rows. A shift by one row is enough to fail."""
        labels = self._palette.labels(frame[self.rows])
        strays = ~np.take_along_axis(self._allowed_on_row[self.rows], labels, axis=1)
        return bool(np.count_nonzero(strays) <= frame.shape[1] // 2)

    def likeness(self, frame: Image) -> float:
        """The share of a blurred frame that is near listed colours; 0 if it lacks an `always`."""
        pixels = np.ascontiguousarray(frame)
        if not all(_near(pixels, colour).any() for colour in self._always_colours):
            return 0.0
        return float(np.any([_near(pixels, colour) for colour in self.colours], axis=0).mean())

    def _check_colours(self, frame: Image) -> _ColourCheck:
        whole = self._palette.labels(frame)
        judged = whole[self.rows]
        too_few = self.complete and np.count_nonzero(judged) < _LISTED_SHARE * judged.size
        if too_few or not all(label in whole for label in self._always_labels):
            return _ColourCheck(listed=False, in_rgb_order=False)
        return _ColourCheck(listed=True, in_rgb_order=bool(self._differs_in_bgr[judged].any()))


def _near(pixels: Image, colour: Image) -> NDArray[np.bool_]:
    """A mask of the pixels that are within `COLOUR_TOLERANCE` of `colour` in every channel."""
    low, high = colour.astype(float) - COLOUR_TOLERANCE, colour.astype(float) + COLOUR_TOLERANCE
    return np.asarray(cv2.inRange(pixels, low, high), np.bool_)

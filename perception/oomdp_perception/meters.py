"""Reading a bar, such as oxygen or fuel, through the frames in which it blinks."""

import re
from collections.abc import Iterable

from oomdp_perception.appearance import Meter, parse_colour
from oomdp_perception.detection import Image

_CHANNELS = 3


class MeterReader:
    """Reads one bar over an episode.

    A bar that runs low often blinks: its filled part is drawn in another colour for a while. The
    track, which is what shows where the bar is spent, keeps its colour. So the reader learns the
    track's colour, to tell a bar that blinks from one that is empty.
    """

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._colours = {bytes(parse_colour(colour)) for colour in meter.colours}
        self._colour_after: dict[int, bytes] = {}  # just past the bar's end, by the bar's length

    def read(self, rgb: Image) -> int:
        """Return the bar's length in pixels, and remember the colour that follows it."""
        line = self._line(rgb)
        if length := _run_length(line, self._colours):
            self._colour_after[length] = _pixel(line, length)
            return length
        track, first = self._track_colours(), _pixel(line, 0)
        if first in track:
            return 0
        length = _run_length(line, {first})
        return length if _pixel(line, length) in track else 0

    def _track_colours(self) -> set[bytes]:
        # The longest bar may be the full one, which ends on the background and not on the track.
        longest = max(self._colour_after, default=0)
        return {colour for length, colour in self._colour_after.items() if length < longest}

    def _line(self, rgb: Image) -> bytes:
        """The RGB bytes of the pixels from the bar's fixed end to the edge of the screen."""
        x, y = self._meter.start
        lines = {
            "right": rgb[y, x:],
            "left": rgb[y, x::-1],
            "up": rgb[y::-1, x],
            "down": rgb[y:, x],
        }
        return lines[self._meter.towards].tobytes()


def _pixel(line: bytes, index: int) -> bytes:
    """One pixel's RGB bytes. They are empty past the end of the line."""
    return line[_CHANNELS * index : _CHANNELS * (index + 1)]


def _run_length(line: bytes, colours: Iterable[bytes]) -> int:
    """How many pixels in a row, from the start of the line, have one of `colours`."""
    run = re.match(b"(?:%s)*" % b"|".join(map(re.escape, colours)), line)
    return run.end() // _CHANNELS if run else 0

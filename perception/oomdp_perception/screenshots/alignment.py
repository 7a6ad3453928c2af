"""Telling a flipped or shifted frame by the rows and columns on which its colours meet.

An edge may be missing from a true frame, as when a brick has gone. So a frame is refused only if
flipping or shifting it restores far more edges than it loses. Rows and columns are judged apart.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Edge
from oomdp_perception.detection import Image

_STEADY_SHARE = 0.75  # A profile lists the edges that this share of frames have.
_MIN_EDGE_PIXELS = 2
_MIN_RESTORED_EDGES = 2
_RESTORED_PER_LOST = 2

_LineEdge = tuple[int, int, int]
"""The colour before an edge, the colour after it, and the row or column at which that begins."""


class _Axis(NamedTuple):
    """An edge's key for one axis, and the words for what may have been done along it."""

    key: str
    flipped: str
    shifted: str


_AXES = (
    _Axis("rows", "flipped upside down", "shifted up or down"),
    _Axis("columns", "mirrored", "shifted sideways"),
)


class Alignment(NamedTuple):
    """How a frame lies against a profile's edges."""

    faults: tuple[str, ...]  # such as "mirrored"; none if the frame is in place
    share: float  # the share of the edges that it shows once put right; 0 if there are none


def find_edges(frames: Sequence[Image]) -> tuple[Edge, ...]:
    """`screen.edges` for a game, from a hundred or so RGB frames spread over its play."""
    lines: dict[tuple[int, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for axis in range(2):
        counts = Counter(c for frame in frames for c in _edge_lengths(frame.swapaxes(0, axis)))
        for (before, after, line), count in sorted(counts.items()):
            if count >= _STEADY_SHARE * len(frames):
                lines[before, after][axis].append(line)
    return tuple(
        Edge(between=(f"#{before:06X}", f"#{after:06X}"), rows=tuple(rows), columns=tuple(columns))
        for (before, after), (rows, columns) in sorted(lines.items())
    )


def align(frame: Image, edges: Sequence[Edge]) -> Alignment:
    """What has been done to a clean, native frame, as far as `edges` can tell."""
    faults, shown, total = [], 0, 0
    for i, axis in enumerate(_AXES):
        expected = []
        for edge in edges:
            before, after = (int(colour.removeprefix("#"), 16) for colour in edge.between)
            expected += [(before, after, line) for line in getattr(edge, axis.key)]
        lines = frame.swapaxes(0, i)
        matches = np.stack([_matches(lines, expected), _matches(lines[::-1], expected)])
        flipped, shift = _best_move(matches)
        if flipped:
            faults.append(f"{axis.flipped} and shifted" if shift else axis.flipped)
        elif shift:
            faults.append(axis.shifted)
        shown += int(np.count_nonzero(matches[flipped, shift]))
        total += len(expected)
    return Alignment(tuple(faults), shown / max(total, 1))


def _edge_lengths(lines: Image) -> dict[_LineEdge, int]:
    """The number of pixels at which one colour gives way to another, from each line to the next."""
    codes = lines.astype(np.int64) @ np.array([1 << 16, 1 << 8, 1])
    line, at = np.nonzero(codes[:-1] != codes[1:])
    # Each edge is packed into one number, since counting those is fast.
    keys = (line + 1) << 48 | codes[line, at] << 24 | codes[line + 1, at]
    keys, counts = np.unique(keys, return_counts=True)
    return {
        (key >> 24 & 0xFFFFFF, key & 0xFFFFFF, key >> 48): count
        for key, count in zip(keys.tolist(), counts.tolist())
        if count >= _MIN_EDGE_PIXELS
    }


def _matches(lines: Image, expected: list[_LineEdge]) -> NDArray[np.float64]:
    """A (shifts, edges) array: the length in pixels of each expected edge, at each cyclic shift."""
    lengths: dict[tuple[int, int], NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(lines)))
    for (before, after, line), pixels in _edge_lengths(lines).items():
        lengths[before, after][line] = pixels
    matches = np.zeros((len(lines), len(expected)))
    for i, (before, after, line) in enumerate(expected):
        matches[:, i] = np.roll(lengths[before, after], -line)
    return matches


def _best_move(matches: NDArray[np.float64]) -> tuple[int, int]:
    """From (flips, shifts, edges), the flip and shift that clearly beat none, or else (0, 0)."""
    # A wall outweighs the strokes of a digit, but no one edge outweighs all the others.
    weights = np.sqrt(matches)
    as_given = weights[0, 0]
    gained = np.where(as_given == 0, weights, 0)
    restored = gained.sum(axis=2)
    lost = np.where(weights == 0, as_given, 0).sum(axis=2)
    clear = np.count_nonzero(gained, axis=2) >= _MIN_RESTORED_EDGES
    gain = np.where(clear & (restored > _RESTORED_PER_LOST * lost), restored - lost, 0)
    gain[:, 0] += 0.5  # In a tie, a flip alone is likelier than a shift.
    flipped, shift = np.unravel_index(gain.argmax(), gain.shape)
    return int(flipped), int(shift)

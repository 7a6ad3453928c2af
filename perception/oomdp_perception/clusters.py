"""From a mask to its clusters, and from clusters to merged boxes."""

from collections.abc import Iterable

import cv2

from oomdp_perception.detection import Box, Image


def find_clusters(mask: Image) -> tuple[Box, ...]:
    """The box of each group of non-zero pixels that touch, corners included."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return tuple((x, y, w, h) for x, y, w, h in map(cv2.boundingRect, contours))


def find_all_clusters(mask: Image) -> tuple[Box, ...]:
    """Like `find_clusters`, but with the clusters that lie in another's holes too."""
    stats = cv2.connectedComponentsWithStats(mask, ltype=cv2.CV_16U)[2]
    _background, *clusters = stats.tolist()
    return tuple(sorted((x, y, w, h) for x, y, w, h, _area in clusters))


def merge(boxes: Iterable[Box], gap: tuple[int, int]) -> tuple[Box, ...]:
    """Join boxes, left to right, until no two are within `gap` columns and rows of each other."""
    across, down = gap
    done: list[Box] = []  # as left, top, right, bottom
    for left, top, w, h in boxes:
        right, bottom = left + w, top + h
        i = 0
        while i < len(done):
            x0, y0, x1, y1 = done[i]
            if (
                x0 - across <= right
                and left <= x1 + across
                and y0 - down <= bottom
                and top <= y1 + down
            ):
                left, top = min(left, x0), min(top, y0)
                right, bottom = max(right, x1), max(bottom, y1)
                del done[i]
                i = 0  # the grown box may now reach one that was passed over
            else:
                i += 1
        done.append((left, top, right, bottom))
    return tuple((x0, y0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in sorted(done))

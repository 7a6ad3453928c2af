"""The contact sheet: what a discovered profile finds, at a glance."""

import numpy as np

from oomdp.core.state import Obj
from oomdp_perception.detection import Detection, Image
from oomdp_perception.detector import Detector
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.findings import PLAYER, Findings
from oomdp_perception.observer import Observer
from oomdp_perception.overlay import draw

_MARGIN_PIXELS = 3
_CANDIDATE_TICKS = 40
_WARM_UP_TICKS = 12


def contact_sheet(film: Film, findings: Findings) -> Image:
    """The terrain with the displays marked, a busy frame with its boxes, then a row a class."""
    detector = Detector(findings.appearance)

    def frames(last: int) -> list[Image]:
        return [film.picture(frame) for frame in range(last + 1 - TICK, last + 1)]

    def interest(last: int) -> tuple[bool, int]:
        classes = {d.cls for d in detector.detect_latest(frames(last))}
        return PLAYER in classes, len(classes)

    lasts = range(TICK - 1, len(film), TICK)
    busiest = max(lasts[:: len(lasts) // _CANDIDATE_TICKS + 1], key=interest)
    observer = Observer(findings.appearance, PLAYER)
    for last in lasts[: busiest // TICK + 1][-_WARM_UP_TICKS:]:
        scene = observer.look(frames(last))
    marks = [Obj("display", 0, *box) for box in findings.displays]
    for name, meter in findings.appearance.meters.items():
        length = scene.state.meters[name]
        marks.append(
            Obj(
                name,
                0,
                meter.start[0] - length * (meter.towards == "left"),
                meter.start[1],
                length,
                2,
            )
        )
    terrain, picture = scene.state.terrain, film.picture(busiest)
    assert terrain is not None
    left = draw(
        np.where(terrain.picture(), terrain.picture(), picture // 3),
        marks,
        ["The terrain, displays and meters"],
    )
    rows = [
        np.hstack([left, draw(picture, scene.detections, ["One tick, and what is found in it"])])
    ]
    for cls, note in findings.notes.items():
        crops = []
        for last in findings.examples[cls]:
            shown = [
                (frame, d) for frame in frames(last) for d in detector.detect(frame) if d.cls == cls
            ]
            crops += [_crop(*found) for found in shown[-1:]]
        rows.append(draw(_strip(crops, 2 * film.width), caption=[f"{cls}: {note}"]))
    return np.vstack(rows)


def _crop(frame: Image, d: Detection) -> Image:
    top, left = max(d.y - _MARGIN_PIXELS, 0), max(d.x - _MARGIN_PIXELS, 0)
    return frame[top : d.y + d.h + _MARGIN_PIXELS, left : d.x + d.w + _MARGIN_PIXELS]


def _strip(crops: list[Image], width: int) -> Image:
    """The crops side by side, each whole, on grey so that black ones show."""
    strip, x = np.full((max([1, *(len(c) for c in crops)]), width, 3), 40, np.uint8), 0
    for crop in crops:
        h, w = crop.shape[:2]
        if x + w <= width:
            strip[:h, x : x + w], x = crop, x + w + 2
    return strip

"""The contact sheet: one picture of all that a drafted profile finds."""

import textwrap

import numpy as np

from oomdp.core.state import Obj, State
from oomdp_perception.detection import Detection, Image
from oomdp_perception.detector import Detector
from oomdp_perception.discovery.film import TICK, Film, last_frame
from oomdp_perception.discovery.findings import PLAYER, Findings
from oomdp_perception.observer import Observer
from oomdp_perception.overlay import draw

_MARGIN_PIXELS = 3
# The tick that is shown is the busiest of about this many.
_CANDIDATE_TICKS = 40
# The terrain is mapped over this many ticks, so that the objects have moved off it.
_WARM_UP_TICKS = 12
_STRIP_GREY = 40


def contact_sheet(film: Film, findings: Findings) -> Image:
    """The terrain with the displays marked, a busy frame with its boxes, then a row a class."""
    detector = Detector(findings.appearance)
    rows = [_overview(film, findings, _busiest_tick(film, detector))]
    for cls, note in findings.notes.items():
        crops = []
        for frame in findings.examples[cls]:
            pictures = _pictures(film, frame)
            shown = [(rgb, d) for rgb in pictures for d in detector.detect(rgb) if d.cls == cls]
            if shown:
                crops.append(_crop(*shown[-1]))
        # A letter of the caption is about as wide as four of the strip's pixels.
        caption = textwrap.wrap(f"{cls}: {note}", film.width // 2 - 4)
        rows.append(draw(_strip(crops, 2 * film.width), caption=caption, caption_size=2))
    return np.vstack(rows)


def _pictures(film: Film, last: int) -> list[Image]:
    """The frames of the tick that ends with frame number `last`."""
    return [film.picture(frame) for frame in range(last + 1 - TICK, last + 1)]


def _busiest_tick(film: Film, detector: Detector) -> int:
    """A tick that shows the player, and as many classes as any."""

    def interest(tick: int) -> tuple[bool, int]:
        classes = {d.cls for d in detector.detect_latest(_pictures(film, last_frame(tick)))}
        return PLAYER in classes, len(classes)

    return max(range(0, film.ticks, film.ticks // _CANDIDATE_TICKS + 1), key=interest)


def _overview(film: Film, findings: Findings, tick: int) -> Image:
    """The terrain at one tick, and beside it the frame with its objects."""
    observer = Observer(findings.appearance, PLAYER)
    for earlier in range(tick + 1)[-_WARM_UP_TICKS:]:
        scene = observer.look(_pictures(film, last_frame(earlier)))
    assert scene.state.terrain is not None
    terrain, picture = scene.state.terrain.picture(), film.picture(last_frame(tick))
    filled = np.where(terrain, terrain, picture // 3)
    left = draw(
        filled,
        _display_boxes(findings, scene.state),
        ["The terrain, displays and meters"],
        caption_size=2,
    )
    right = draw(picture, scene.detections, ["One tick, and what is found in it"], caption_size=2)
    return np.hstack([left, right])


def _display_boxes(findings: Findings, state: State) -> list[Obj]:
    """A box to draw for each display and each meter."""
    boxes = [Obj("display", 0, *box) for box in findings.displays]
    for name, meter in findings.appearance.meters.items():
        (x, y), length = meter.start, state.meters[name]
        left = x - length if meter.towards == "left" else x
        boxes.append(Obj(name, 0, left, y, length, 2))
    return boxes


def _crop(frame: Image, d: Detection) -> Image:
    top, left = max(d.y - _MARGIN_PIXELS, 0), max(d.x - _MARGIN_PIXELS, 0)
    return frame[top : d.y + d.h + _MARGIN_PIXELS, left : d.x + d.w + _MARGIN_PIXELS]


def _strip(crops: list[Image], width: int) -> Image:
    """The crops side by side, each whole, on grey so that black ones show."""
    height = max((len(crop) for crop in crops), default=1)
    strip, x = np.full((height, width, 3), _STRIP_GREY, np.uint8), 0
    for crop in crops:
        h, w = crop.shape[:2]
        if x + w <= width:
            strip[:h, x : x + w] = crop
            x += w + 2
    return strip

"""Judging a merged box: is it one of the class, which variant, and where is its body?"""

from oomdp_perception.appearance import Look, Screen, Shape, Variant
from oomdp_perception.detection import Box, Candidate, Detection, anchor_of
from oomdp_perception.masks.parts import Part
from oomdp_perception.palette import Palette

_PLAIN = Variant()


class Judge:
    """Applies one class's tests to merged boxes."""

    def __init__(self, cls: str, look: Look, screen: Screen, palette: Palette) -> None:
        self._cls, self._look, self._palette = cls, look, palette
        self._first, self._last = screen.visible
        self._region = look.columns or screen.visible, look.rows or (0, screen.height - 1)

    def judge(self, part: Part, box: Box) -> Candidate:
        """The verdict on `part`, which lies at `box` in the frame."""
        look = self._look
        whole = _mirrored(box, look.centre) if look.centre else box
        if reason := self._fault(look, part, whole):
            return Candidate(box, None, reason)
        if (pixels := len(part.pixels) - part.pixels.count(0)) < look.min_pixels:
            return Candidate(box, None, f"{pixels} pixels, below min_pixels {look.min_pixels}")
        variant = self._variant(part, whole)
        if variant is None and not look.mark:
            return Candidate(box, None, f"{whole[2]}x{whole[3]}, and passes no variant's tests")
        form = variant or look.variants[0]
        row = box[1] + box[3] - 1  # the one that the body is placed by
        if look.mark and part.mark and variant and variant.mark:
            row = box[1] + part.mark.y
            x, y = box[0] + part.mark.x + form.offset[0], row + form.offset[1]
            body, partial = (x, y, *(form.body or look.body or box[2:])), False
        elif look.mark:
            body, partial = self._body_without_mark(part, box, variant), True
        else:
            body, partial = self._body_by_box(part, whole, form)
        if look.slip and row >= look.slip[0]:
            body = body[0], body[1] - look.slip[1], body[2], body[3]
        if part.mark and part.mark.y == 0:
            crown = min(look.crown, whole[1])
            whole = whole[0], whole[1] - crown, whole[2], whole[3] + crown
        attrs = tuple(sorted(form.attrs.items()))
        shown = self._cut(body) if look.rigid else whole
        return Candidate(box, Detection(self._cls, *shown, attrs, anchor_of(body), body, partial))

    def slide(self, found: Detection, box: Box, front: list[Detection]) -> Detection:
        """Move a body that is wider than its `box` under whatever hides the rest of it."""
        x, y, w, h = box
        _, top, width, height = found.body
        near = [d for d in front if d.y < y + h and y < d.y + d.h]
        left = any(d.x < x <= d.x + d.w for d in near)
        right = any(d.x <= x + w < d.x + d.w for d in near)
        if self._look.mark or left == right:
            return found
        body = x + w - width if left else x, top, width, height
        shown = self._cut(body) if self._look.rigid else found[1:5]
        return Detection(found.cls, *shown, found.attrs, anchor_of(body), body)

    def _fault(self, shape: Shape, part: Part, box: Box) -> str:
        _, _, w, h = box
        if w < shape.min_size[0] or h < shape.min_size[1]:
            return f"{w}x{h}, below min_size {list(shape.min_size)}"
        if shape.max_size and (w > shape.max_size[0] or h > shape.max_size[1]):
            return f"{w}x{h}, above max_size {list(shape.max_size)}"
        for colour in shape.needs:
            if self._palette.label(colour) not in part.pixels:
                return f"needs {colour}, and has none"
        return ""

    def _variant(self, part: Part, box: Box) -> Variant | None:
        if not self._look.variants:
            return _PLAIN
        shape, heavier = part.mark[2:] if part.mark else (None, None)
        for v in self._look.variants:
            if (v.mark and v.mark != shape) or (v.heavier and v.heavier != heavier):
                continue
            if v.rows and not (v.rows[0] <= box[1] and box[1] + box[3] <= v.rows[1] + 1):
                continue
            if not self._fault(v, part, box):
                return v
        return None

    def _body_by_box(self, part: Part, box: Box, variant: Variant) -> tuple[Box, bool]:
        """The body that stands on the box's last row, and whether its column is in doubt."""
        look = self._look
        x, y, w, h = box
        width, height = variant.body or look.body or (w, h)
        top = look.top if variant.top is None else variant.top
        if look.centre:
            return (look.centre[0] - width // 2, look.centre[1] - height // 2, width, height), False
        if look.centred:
            left = centred(x, w, width, self._region[0])
            top = centred(y, h, height, self._region[1]) if top is None else top
            return (left, top, width, height), False
        doubt = False
        if w > width:  # something of the same colour touches it
            x += part.densest(width)
        elif x == self._first:
            x += w - width
        elif w < width and x + w <= self._last:
            x, doubt = x - (width - w) // 2, True
        return (x, y + h - height if top is None else top, width, height), doubt

    def _body_without_mark(self, part: Part, box: Box, variant: Variant | None) -> Box:
        """The best guess when the mark is hidden or cut."""
        x, y, w, h = box
        form = variant or self._look.variants[0]
        width, height = form.body or self._look.body or (w, h)
        dx, dy = form.offset
        if variant:
            return x + (w - width) // 2 + dx, y + h - height + dy, width, height
        # Take the mark to be over the densest columns, and go by the last row unless a piece of
        # the mark is all there is.
        left = x + part.densest(form.mark[0] if form.mark else 1) + dx
        only_mark = part.mark and part.mark.shape[1] == h
        return left, y + dy if only_mark else y + h - height, width, height

    def _cut(self, body: Box) -> Box:
        x, y, w, h = body
        left = max(x, self._first)
        return left, y, min(x + w, self._last + 1) - left, h


def centred(start: int, shown: int, size: int, region: tuple[int, int]) -> int:
    """Along one axis, where a body of `size` starts if `shown` pixels of it do at `start`."""
    if shown < size and start <= region[0]:
        return start + shown - size
    if shown < size and start + shown > region[1]:
        return start
    return start + (shown - size) // 2


def _mirrored(box: Box, centre: tuple[int, int]) -> Box:
    """The smallest box about `centre` that holds `box`."""
    x, y, w, h = box
    cx, cy = centre
    rx, ry = max(cx - x, x + w - cx), max(cy - y, y + h - cy)
    return cx - rx, cy - ry, 2 * rx, 2 * ry

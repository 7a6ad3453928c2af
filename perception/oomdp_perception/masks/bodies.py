"""Judging a merged box: whether it is an object of the class, its variant, and its body."""

from typing import NamedTuple

from oomdp_perception.appearance import BoxTests, ClassSpec, Screen, Variant
from oomdp_perception.detection import Box, Candidate, Detection, anchor_of, centred_start
from oomdp_perception.masks.blobs import Blob
from oomdp_perception.palette import Palette

_NO_VARIANT = Variant()


class _Placement(NamedTuple):
    body: Box
    partial: bool  # Too little showed to be sure of the body.
    reference_row: int  # The body was placed by this row, so the class's `slip` goes by it.


class Judge:
    """Applies one class's tests to merged boxes, and places the bodies of those that pass."""

    def __init__(self, cls: str, spec: ClassSpec, screen: Screen, palette: Palette) -> None:
        self._cls, self._spec, self._palette = cls, spec, palette
        self._first_column, self._last_column = screen.visible
        self._columns = spec.columns or screen.visible
        self._rows = spec.rows or screen.all_rows

    def judge(self, blob: Blob, box: Box) -> Candidate:
        """The object that `blob` is, or the reason why it is none. It is at `box` in the frame."""
        spec = self._spec
        whole = _symmetric_box(box, spec.centre) if spec.centre else box
        x, y, w, h = whole
        if reason := self._failed_test(spec, blob, whole):
            return Candidate(box, None, reason)
        if blob.pixels < spec.min_pixels:
            return Candidate(box, None, f"{blob.pixels} pixels, below min_pixels {spec.min_pixels}")
        variant = self._first_variant_passed(blob, whole)
        if variant is None and not spec.mark:
            return Candidate(box, None, f"{w}x{h}, and passes no variant's tests")

        body, partial, reference_row = self._place(blob, box, whole, variant)
        if spec.slip:
            first_row, rows_too_low = spec.slip
            if reference_row >= first_row:
                left, top, width, height = body
                body = left, top - rows_too_low, width, height
        if blob.mark and blob.mark.y == 0:
            crown = min(spec.crown, y)
            whole = x, y - crown, w, h + crown
        attrs = tuple(sorted((variant or spec.variants[0]).attrs.items()))
        shown = self._cut_at_edges(body) if spec.rigid else whole
        return Candidate(box, Detection(self._cls, *shown, attrs, anchor_of(body), body, partial))

    def slide_behind(self, found: Detection, box: Box, in_front: list[Detection]) -> Detection:
        """`found`, with a body that is wider than its `box` moved under what hides the rest."""
        x, y, w, h = box
        _, top, width, height = found.body
        level = [d for d in in_front if d.y < y + h and y < d.y + d.h]
        hidden_left = any(d.x < x <= d.x + d.w for d in level)
        hidden_right = any(d.x <= x + w < d.x + d.w for d in level)
        if self._spec.mark or hidden_left == hidden_right:
            return found
        left = x + w - width if hidden_left else x
        body = left, top, width, height
        shown = self._cut_at_edges(body) if self._spec.rigid else found.box
        return Detection(found.cls, *shown, found.attrs, anchor_of(body), body)

    def _failed_test(self, tests: BoxTests, blob: Blob, box: Box) -> str:
        """The first test of size or colour that the blob fails, in words; empty if none."""
        _, _, w, h = box
        min_w, min_h = tests.min_size
        max_w, max_h = tests.max_size or (w, h)
        if w < min_w or h < min_h:
            return f"{w}x{h}, below min_size {[min_w, min_h]}"
        if w > max_w or h > max_h:
            return f"{w}x{h}, above max_size {[max_w, max_h]}"
        for colour in tests.needs:
            if self._palette.label(colour) not in blob.labels:
                return f"needs {colour}, and has none"
        return ""

    def _first_variant_passed(self, blob: Blob, box: Box) -> Variant | None:
        if not self._spec.variants:
            return _NO_VARIANT
        _, y, _, h = box
        mark_size, heavier = None, None
        if mark := blob.mark:
            mark_size, heavier = (mark.w, mark.h, mark.pixels), mark.heavier
        for variant in self._spec.variants:
            if variant.mark and variant.mark != mark_size:
                continue
            if variant.heavier and variant.heavier != heavier:
                continue
            if variant.rows:
                first, last = variant.rows
                if y < first or y + h - 1 > last:
                    continue
            if not self._failed_test(variant, blob, box):
                return variant
        return None

    def _place(self, blob: Blob, box: Box, whole: Box, variant: Variant | None) -> _Placement:
        """Place the body by the mark if that shows whole, and else by the box."""
        spec = self._spec
        x, y, w, h = box
        last_row = y + h - 1
        if not spec.mark:
            body, partial = self._body_by_box(blob, whole, variant or _NO_VARIANT)
            return _Placement(body, partial, last_row)
        if not (blob.mark and variant and variant.mark):
            return _Placement(self._body_without_mark(blob, box, variant), True, last_row)
        mark_x, mark_y = x + blob.mark.x, y + blob.mark.y
        dx, dy = variant.offset
        width, height = variant.body or spec.body or (w, h)
        return _Placement((mark_x + dx, mark_y + dy, width, height), False, mark_y)

    def _body_by_box(self, blob: Blob, box: Box, variant: Variant) -> tuple[Box, bool]:
        """The body of a class with no mark, and whether its column is in doubt."""
        spec = self._spec
        x, y, w, h = box
        width, height = variant.body or spec.body or (w, h)
        if spec.centre:
            centre_x, centre_y = spec.centre
            return (centre_x - width // 2, centre_y - height // 2, width, height), False
        top = spec.top if variant.top is None else variant.top
        if top is None:
            top = centred_start(y, h, height, self._rows) if spec.centred else y + h - height
        in_doubt = False
        if spec.centred:
            x = centred_start(x, w, width, self._columns)
        elif w > width:  # Something of the same colour touches it.
            x += blob.densest(width)
        elif x == self._first_column:  # The screen's edge cuts it.
            x += w - width
        elif w < width and x + w <= self._last_column:  # Something hides one side or the other.
            x -= (width - w) // 2
            in_doubt = True
        return (x, top, width, height), in_doubt

    def _body_without_mark(self, blob: Blob, box: Box, variant: Variant | None) -> Box:
        """The best guess at the body when the class's mark is hidden or cut."""
        x, y, w, h = box
        assumed = variant or self._spec.variants[0]
        width, height = assumed.body or self._spec.body or (w, h)
        dx, dy = assumed.offset
        if variant:
            return x + (w - width) // 2 + dx, y + h - height + dy, width, height
        # The mark is taken to be over the densest columns.
        mark_width, _, _ = assumed.mark or (1, 1, 1)
        left = x + blob.densest(mark_width) + dx
        only_mark_shows = blob.mark and blob.mark.h == h
        top = y + dy if only_mark_shows else y + h - height
        return left, top, width, height

    def _cut_at_edges(self, body: Box) -> Box:
        x, y, w, h = body
        left = max(x, self._first_column)
        return left, y, min(x + w, self._last_column + 1) - left, h


def _symmetric_box(box: Box, centre: tuple[int, int]) -> Box:
    """The smallest box about `centre` that holds `box`."""
    x, y, w, h = box
    centre_x, centre_y = centre
    half_w = max(centre_x - x, x + w - centre_x)
    half_h = max(centre_y - y, y + h - centre_y)
    return centre_x - half_w, centre_y - half_h, 2 * half_w, 2 * half_h

"""The detection debugger. It is laid out to fit JupyterLab in a window of 1280x800."""

from collections.abc import Mapping, Sequence
from html import escape

import ipywidgets as widgets
import numpy as np

from oomdp import InputError, State
from oomdp.core.tables import table
from oomdp.core.terms import true_terms
from oomdp_lab.views.controls import Editor, Picture
from oomdp_lab.views.edits import ProfileFile
from oomdp_lab.views.pictures import Frame, png
from oomdp_lab.views.sight import SeenFrames, differences, objects_table
from oomdp_lab.views.viewing import relations
from oomdp_perception.inspection import Inspection
from oomdp_perception.overlay import AXES_MARGIN_PIXELS, Image, draw, with_axes
from oomdp_roms import Profile, parse_profile

SCALE = 3, 2  # screen pixels for each of the game's, across and down
_STATE, _TERRAIN = "agent's state", "terrain"
_VIEWS = _STATE, _TERRAIN, "colour mask", "clusters", "merged boxes", "objects"


class DetectionDebugger:
    """A slider over frames, what the agent sees in each and why, and the profile to edit.

    `profile` is the last valid one that was typed. With a `file`, every edit is saved there.
    """

    def __init__(
        self, frames: Sequence[Frame], profile: Profile, *, file: ProfileFile | None = None
    ) -> None:
        if not frames:
            raise InputError("there are no frames to debug; pass those of `record`")
        self.frames, self.profile, self._file = frames, profile, file
        self._sight, self._pixel_chosen = SeenFrames(frames, profile), False
        height, width = frames[0].rgb.shape[:2]
        style = {"description_width": "initial"}
        wide, narrow = ({"style": style, "layout": {"width": w}} for w in ("200px", "105px"))
        self.frame = widgets.IntSlider(
            max=len(frames) - 1, description="frame", style=style, layout={"width": "99%"}
        )
        self.cls = widgets.Dropdown(
            options=profile.domain.classes, value=profile.player, description="class", **wide
        )
        self.show = widgets.Dropdown(options=_VIEWS, description="show", **wide)
        self.x = widgets.BoundedIntText(max=width - 1, description="pixel x", **narrow)
        self.y = widgets.BoundedIntText(max=height - 1, description="y", **narrow)
        self.picture = Picture(layout={"flex": "0 1 auto"})
        self.text = Editor(value=profile.text)
        # Fixed heights keep everything in its place while the slider is dragged.
        self.terms, self.notes = _panel(height="110px"), _panel(height="135px")
        self.caption = _panel()
        self.problem, self.saved, self.objects = _panel(), _panel(), _panel(height="100px")
        for control in (self.frame, self.cls, self.show):
            control.observe(self._refresh, "value")
        for control in (self.x, self.y):
            control.observe(self._choose_pixel, "value")
        self.picture.on_msg(self._click)
        self.text.observe(self._edit, "value")
        self._refresh()
        self._show_save_path()
        if file and (unfinished := file.unfinished()) is not None:
            self.text.value = unfinished

    @property
    def state(self) -> State:
        """The agent's observation at the slider's frame, under the edited profile."""
        return self._sight.state(self.frame.value)

    def _repr_mimebundle_(self, **options: object) -> object:
        side = widgets.VBox(
            [self.terms, self.notes, self.text, self.problem, self.saved],
            layout={"flex": "1 1 0", "min_width": "300px", "margin": "0 0 0 8px"},
        )
        left = widgets.VBox([self.picture, self.objects], layout={"flex": "0 1 auto"})
        controls = widgets.HBox([self.cls, self.show, self.x, self.y])
        rows = [self.frame, self.caption, controls, widgets.HBox([left, side])]
        return widgets.VBox(rows)._repr_mimebundle_(**options)

    def _click(self, _: object, at: Mapping[str, int], buffers: object) -> None:
        x, y = ((at[k] - margin) // n for k, margin, n in zip("xy", AXES_MARGIN_PIXELS, SCALE))
        if 0 <= x <= self.x.max and 0 <= y <= self.y.max:
            self.x.value, self.y.value = x, y
            self._choose_pixel()

    def _choose_pixel(self, _: object = None) -> None:
        self._pixel_chosen = True
        self._refresh()

    def _edit(self, _: object) -> None:
        """Use the edited profile if it is valid. Otherwise show the error, and keep the last."""
        problems, last_valid = [], self.profile.text
        try:
            self._use_profile(parse_profile(self.text.value))
            last_valid = self.text.value
        except InputError as error:
            problems.append(f"{error}. Until that is mended, the last valid profile is used.")
        try:
            if self._file:
                self._file.save(self.text.value, last_valid)
        except InputError as error:
            problems.append(str(error))
        self.problem.value = "<br>".join(map(_red, problems))
        self._show_save_path()

    def _use_profile(self, profile: Profile) -> None:
        if profile.game != self.profile.game:
            raise InputError(f"game: these frames are of {self.profile.game}; put that back")
        sight = SeenFrames(self.frames, profile)
        sight.state(self.frame.value)
        self.profile, self._sight = profile, sight
        if self.cls.options != (classes := profile.domain.classes):
            chosen, place = self.cls.value, min(self.cls.index, len(classes) - 1)
            self.cls.options = classes
            self.cls.value = chosen if chosen in classes else classes[place]
        self._refresh()

    def _show_save_path(self) -> None:
        if self.problem.value:
            self.saved.value = ""
        elif not self._file:
            self.saved.value = "Edits are not saved; they are in <code>profile.text</code>."
        else:
            verb = "is saved in" if self._file.path.exists() else "will be saved, if edited, in"
            self.saved.value = f"The profile {verb} {escape(str(self._file.path.absolute()))}"

    def _refresh(self, _: object = None) -> None:
        cls, pixel = self.cls.value or self.profile.player, (self.x.value, self.y.value)
        try:
            state, inspection = self.state, self._sight.inspection(self.frame.value)
        except InputError as error:
            self.terms.value, self.notes.value, self.objects.value = _red(str(error)), "", ""
            image = draw(self.frames[self.frame.value].rgb, scale=SCALE)
        else:
            image = self._image(state, inspection, cls)
            self.terms.value = _rows(self._summary(state))
            self.notes.value = _rows(self._diagnosis(state, inspection, cls))
            self.objects.value = objects_table(state, cls)
        self.picture.png = png(with_axes(image, SCALE, pixel if self._pixel_chosen else None))
        frame = self.frames[self.frame.value]
        # A screenshot's caption is its name, and then any doubt about it.
        self.caption.value = " ".join(
            [*map(escape, frame.caption[:1]), *map(_red, frame.caption[1:])]
        )
        self.text.heading = f"[classes.{cls}]"

    def _image(self, state: State, inspection: Inspection, cls: str) -> Image:
        if self.show.value == _STATE:
            return draw(inspection.frame, state.objects, scale=SCALE)
        if self.show.value != _TERRAIN:
            return inspection.stages(cls, scale=SCALE)[self.show.value]
        terrain = state.terrain.picture() if state.terrain else np.zeros_like(inspection.frame)
        return draw(terrain, scale=SCALE)

    def _summary(self, state: State) -> list[tuple[str, str]]:
        domain, frame = self.profile.domain, self.frames[self.frame.value]
        true = dict.fromkeys([*relations(domain, state), *true_terms(domain, state)])
        colours = len(state.terrain.colours()) if state.terrain else 0
        rows = [
            ("true terms", "; ".join(true) or "none"),
            ("meters", "; ".join(f"{k} = {v}" for k, v in state.meters.items()) or "none"),
            ("view", f"at {state.view}"),
            ("terrain", f"{colours} colours" if state.terrain else "none: no class has shapes"),
        ]
        if frame.alone:
            return rows
        changes = ", ".join(differences(frame.state, state))
        return [*rows, ("objects", f"{changes}, since recorded" if changes else "as recorded")]

    def _diagnosis(self, state: State, inspection: Inspection, cls: str) -> list[tuple[str, str]]:
        pixel, x, y = ["click the picture to ask about one"], self.x.value, self.y.value
        if self._pixel_chosen:
            pixel = inspection.why(x, y)
            under = (o for o in state.objects if 0 <= x - o.x < o.w and 0 <= y - o.y < o.h)
            pixel += [f"in the body of {o.cls} {o.id}" for o in under]
        lines = inspection.diagnosis(cls)
        if (kept := len(state.all(cls))) > sum(d.cls == cls for d in inspection.detections):
            lines[0] += f"; the state has {kept}, with those seen in earlier frames"
        return [("pixel", "; ".join(pixel)), (cls, lines[0]), *(("", line) for line in lines[1:])]


def _panel(**layout: str) -> widgets.HTML:
    return widgets.HTML(layout={"overflow": "auto", **layout}).add_class("oomdp-notes")


def _rows(rows: Sequence[tuple[str, str]]) -> str:
    return table((), rows)


def _red(text: str) -> str:
    return f'<b style="color:#c00">{escape(text)}</b>'

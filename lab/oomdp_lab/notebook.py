"""What the notebooks show. Needs the `notebooks` extra."""

from collections.abc import Sequence
from contextlib import closing
from html import escape
from typing import cast

import ipywidgets as widgets

from oomdp import InputError, Model, State
from oomdp.tables import table
from oomdp.terms import Terms
from oomdp_agents import KwikRmax
from oomdp_lab.recipes import make_agent
from oomdp_lab.runs.run import Run
from oomdp_lab.views.pictures import Frame, png, record
from oomdp_lab.views.viewing import relations, route
from oomdp_perception import Tracker
from oomdp_perception.inspection import Inspection
from oomdp_roms import AtariEnv, Profile, parse_profile

__all__ = ["DetectionDebugger", "Frame", "Inspection", "knowledge", "planned", "record"]


class _Table(str):
    def _repr_html_(self) -> str:
        return str(self)


class DetectionDebugger:
    """A slider over frames, the detector's stages for a class, and the profile to edit."""

    def __init__(self, frames: Sequence[Frame], profile: Profile) -> None:
        self._frames, self.profile = frames, profile
        screen = profile.appearance.screen
        self.frame = widgets.IntSlider(max=len(frames) - 1, description="frame")
        self.cls = widgets.Dropdown(options=profile.domain.classes, description="class")
        self.x = widgets.BoundedIntText(max=screen.width - 1, description="pixel x")
        self.y = widgets.BoundedIntText(max=screen.height - 1, description="pixel y")
        self.text = widgets.Textarea(profile.text, rows=14, layout={"width": "98%"})
        self.problem, self.notes = widgets.HTML(), widgets.HTML()
        self._pictures = widgets.GridBox(layout={"grid_template_columns": "1fr 1fr"})
        for control in (self.frame, self.cls, self.x, self.y):
            control.observe(self._refresh, "value")
        self.text.observe(self._edit, "value")
        self._refresh()

    def _repr_mimebundle_(self, **options: object) -> object:
        rows = [widgets.HBox([self.frame, self.cls]), self._pictures]
        rows += [widgets.HBox([self.x, self.y]), self.notes, self.text, self.problem]
        return widgets.VBox(rows)._repr_mimebundle_(**options)

    def _edit(self, _: object) -> None:
        """Take the edited profile if it is sound; otherwise say why, and keep the last one."""
        try:
            profile = parse_profile(self.text.value)
            Inspection(self._frames[0].rgb, profile.appearance)
        except InputError as error:
            self.problem.value = f'<b style="color:#c00">{escape(str(error))}</b>'
            return
        self.profile, self.problem.value = profile, ""
        if self.cls.options != profile.domain.classes:
            self.cls.options = profile.domain.classes
        self._refresh()

    def _refresh(self, _: object = None) -> None:
        domain, appearance = self.profile.domain, self.profile.appearance
        inspection = Inspection(self._frames[self.frame.value].rgb, appearance)
        stages = inspection.stages(self.cls.value or domain.player)
        if not self._pictures.children:
            self._pictures.children = [
                widgets.VBox([widgets.Label(name), widgets.Image(layout={"width": "98%"})])
                for name in stages
            ]
        for box, image in zip(self._pictures.children, stages.values()):
            box.children[1].value = png(image)
        state = Tracker(appearance, domain.player).update(inspection.detections).state
        terms = Terms(domain)
        notes = {
            "pixel": inspection.why(self.x.value, self.y.value),
            "rejected": inspection.rejections(),
            "relations": relations(domain, state),
            "true terms": terms.true(terms.pred(state, 0)),
        }
        self.notes.value = table((), [(k, "; ".join(v) or "none") for k, v in notes.items()])


def planned(run: Run) -> Frame:
    """The first frame of the run's task, with the frozen agent's plan drawn on it."""
    with closing(AtariEnv(run.profile, task=run.settings.task)) as env:
        state, _ = env.reset(seed=0)
        rgb = env.console.screen()
    agent = cast(KwikRmax, make_agent(env, run.checked, planner=run.planner(), frozen=True))
    agent.choose(state)
    caption = [f"a plan of {len(agent.steps)} actions"]
    return Frame(rgb, state, caption, route(agent.model, agent.state, agent.steps))


def knowledge(model: Model, state: State, xs: Sequence[int]) -> _Table:
    """What the model says of each action, with the player of `state` moved to each of `xs`."""
    player = state.first(model.domain.player)

    def cell(x: int, action: int) -> str:
        moved = State.of(o._replace(x=x) if o is player else o for o in state.objects)
        outcomes = model.predict(model.believe(moved, None), action)
        if outcomes is None:
            return "unknown"
        worst = min(outcomes, key=lambda outcome: outcome.reward)
        after = worst.state.first(model.domain.player)
        where = "ends" if worst.ended or after is None else f"to {after.x}, {after.y}"
        return where + (f" ({worst.reward:+g})" if worst.reward else "")

    actions = model.domain.actions
    rows = [(x, *(cell(x, action) for action in range(len(actions)))) for x in xs]
    return _Table(table(("x", *actions), rows))

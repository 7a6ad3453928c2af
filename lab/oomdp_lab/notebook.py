"""The widgets, tables and pictures that the notebooks show. Needs the `notebooks` extra."""

import textwrap
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import cast

from oomdp import Model, State
from oomdp.core.tables import Faint, table
from oomdp.core.transition import Outcomes
from oomdp_agents import KwikRmax
from oomdp_lab.recipes import make_agent
from oomdp_lab.runs.episodes import Episode
from oomdp_lab.runs.run import Run
from oomdp_lab.views.debugger import DetectionDebugger
from oomdp_lab.views.footage import record
from oomdp_lab.views.pictures import Frame
from oomdp_lab.views.sources import open_source
from oomdp_lab.views.viewing import route
from oomdp_perception.inspection import Inspection
from oomdp_roms import AtariEnv, Profile

__all__ = [
    "DetectionDebugger",
    "Frame",
    "Inspection",
    "debug",
    "knowledge",
    "planned",
    "record",
    "scores",
]

_CAPTION_LETTERS = 76


class _Table(str):
    """HTML that Jupyter displays as such."""

    def _repr_html_(self) -> str:
        return str(self)


def debug(
    source: str | Path | Profile | Run,
    game: str | Path | Profile | None = None,
    *,
    ticks: int = 600,
    seed: int = 0,
    episode: int = -1,
    start: int = 0,
    edits: str | Path | None = None,
) -> DetectionDebugger:
    """Open the debugger on a game, a profile, a run, or a screenshot (or a folder) of `game`.

    For a game, it shows `ticks` of random play from `seed`, and drafts a profile if there is none.
    For a run, it shows `ticks` of a training `episode`, from that episode's tick `start`.

    Each edit of the profile is saved at once to the file `edits`, and is loaded the next time.
    That file defaults to the profile's own if its path was given, or else to one in `profiles/`.
    """
    frames, profile, file = open_source(source, game, ticks, seed, episode, start, edits)
    return DetectionDebugger(frames, profile, file=file)


def scores(episodes: Sequence[Episode]) -> _Table:
    """Return a table with a row for each episode."""
    header = "episode", "return", "frames", "actions", "screens crossed", "lives lost", "cut short"
    rows = [
        (
            i,
            f"{e.score:g}",
            e.frames,
            e.actions,
            _crossed(e.screen),
            len(e.deaths),
            "yes" if e.cut else "no",
        )
        for i, e in enumerate(episodes)
    ]
    return _Table(table(header, rows))


def _crossed(screens: int) -> str:
    return f"{-screens} the wrong way" if screens < 0 else str(screens)


def planned(run: Run) -> Frame:
    """Return the first frame of the run's task, with the frozen agent's plan drawn on it."""
    with closing(AtariEnv(run.profile, task=run.settings.task)) as env:
        state, _ = env.reset(seed=0)
        rgb = env.console.screen()
    agent = cast(KwikRmax, make_agent(env, run.checked, planner=run.planner(), frozen=True))
    agent.choose(state)
    names = [agent.model.domain.name(step.action) for step in agent.steps]
    repeats = [(name, len(list(same))) for name, same in groupby(names)]
    listed = ", ".join(name if times == 1 else f"{name} x{times}" for name, times in repeats)
    caption = textwrap.wrap(f"A plan of {len(names)} actions: {listed}", _CAPTION_LETTERS)
    return Frame(rgb, state, caption, route(agent.model, agent.state, agent.steps))


def knowledge(model: Model, state: State, xs: Sequence[int]) -> _Table:
    """Tabulate each action's predicted outcome, with the player of `state` at each x of `xs`.

    Where the outcome is unknown, the cell shows the guess of the printed rules, if they make one.
    """
    player = state.first(model.domain.player)

    def cell(x: int, action: int) -> str:
        moved = State.of(o._replace(x=x) if o is player else o for o in state.objects)
        believed = model.believe(moved, None)
        if outcomes := model.predict(believed, action):
            return worst_of(outcomes)
        guess = model.guess(believed, action)
        return Faint(f"unknown (guess: {worst_of(guess)})" if guess else "unknown")

    def worst_of(outcomes: Outcomes) -> str:
        worst = min(outcomes, key=lambda outcome: outcome.reward)
        after = worst.state.first(model.domain.player)
        where = "ends" if worst.ended or after is None else f"to {after.x}, {after.y}"
        return where + (f" ({worst.reward:+g})" if worst.reward else "")

    actions = model.domain.actions
    rows = [(x, *(cell(x, action) for action in range(len(actions)))) for x in xs]
    return _Table(table(("x", *actions), rows))

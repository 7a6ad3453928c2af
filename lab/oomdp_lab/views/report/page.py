"""Gathering what the report's sections show, and writing the page."""

import shlex
from base64 import b64encode
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from oomdp_lab.benchmarking.anchors import BASELINES
from oomdp_lab.plugins.loading import is_plugin
from oomdp_lab.runs.episodes import RECENT_EPISODES, Episode, endings, final_return, whole_returns
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.rule_usage import UNUSED_HEADING, lines_of, rule_usage
from oomdp_lab.runs.run import Run
from oomdp_lab.views.report import plots
from oomdp_lab.views.report.contact_maps import COLOURS, contact_maps
from oomdp_lab.views.report.examples import examples_by_line
from oomdp_lab.views.report.losses import loss_section
from oomdp_lab.views.report.published import PUBLISHED
from oomdp_lab.views.report.room_map import drawing
from oomdp_lab.views.sprites import MARGIN, Sprite, class_and_form
from oomdp_lab.views.wording import counted, number, room_name

_DIRECTIONS = {(1, 0): "right", (-1, 0): "left", (0, -1): "up", (0, 1): "down"}


class _Share(NamedTuple):
    """What one controller did in all its turns."""

    frames: int = 0
    gained: float = 0.0
    lost: float = 0.0
    lives: int = 0


def write_report(run: Run) -> None:
    """Write `report.html` in the run's folder."""
    profile, episodes, usage = run.profile, run.episodes, rule_usage(run)
    starts = accumulate((e.frames for e in episodes), initial=profile.discovery_frames)
    spans = list(map(plots.Span, count(1), starts, episodes, endings(episodes, profile)))
    returns = whole_returns(episodes, profile)
    reached = [e.screen for e in episodes] + [p.screen for e in episodes for p in e.timeline]
    figures = {"curve": plots.learning_curve(spans)} if len(returns) > 1 else {}
    if spans:
        figures["score"] = plots.timelines(spans, "score")
    if spans and profile.domain.rooms:
        figures["screen"] = plots.timelines(spans, "screen")
    deaths, losses = loss_section(run, died=True), loss_section(run, died=False)
    lines = lines_of(usage.used + usage.unused)

    pages = Environment(
        loader=PackageLoader("oomdp_lab.views.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": number, "counted": counted, "room_name": room_name}
    pages.filters["data_url"] = _data_url
    page = pages.get_template("page.html.jinja").render(
        run=run,
        spans=spans,
        returns=returns,
        recent_episodes=min(len(returns), RECENT_EPISODES),
        final_return=final_return(episodes, profile),
        baseline=BASELINES.get(run.settings.game),
        shares=_shares(spans),
        older=any(_is_older(run, episode) for episode in episodes),
        furthest_screen=max([0, *reached]),
        plots={name: plots.as_png(figure) for name, figure in figures.items()},
        published=PUBLISHED.get(run.settings.game, ()),
        direction=_DIRECTIONS[profile.heading] if profile.heading else None,
        gravity=run.simulated and run.simulated.rulebook.gravity,
        portraits=_portraits(run),
        margin=MARGIN,
        map=drawing(run, deaths.entries),
        deaths=deaths,
        losses=losses,
        usage=usage,
        unused_heading=UNUSED_HEADING,
        examples=examples_by_line(run, lines),
        contact_maps=contact_maps(run.simulated, run.sprites) if run.simulated else {},
        colours=COLOURS,
        commands=_commands(run),
    )
    write_atomically(run.folder / "report.html", page.encode())


def _is_older(run: Run, episode: Episode) -> bool:
    """Whether an episode shows signs of having been saved before format 5."""
    lacks_turns = run.settings.agent == "dynamics" and not (run.settings.planner or episode.turns)
    has_bare_death = any(death.frame is None for death in episode.deaths)
    return lacks_turns or has_bare_death or (episode.score < 0 and not episode.losses)


def _shares(spans: list[plots.Span]) -> dict[str, _Share]:
    shares: dict[str, _Share] = {}
    for turn, _, frames in plots.turns(spans):
        old = shares.get(turn.controller, _Share())
        shares[turn.controller] = _Share(
            old.frames + frames, old.gained + turn.gained, old.lost + turn.lost
        )
    lost_by = [death.controller for span in spans for death in span.episode.deaths]
    return {name: share._replace(lives=lost_by.count(name)) for name, share in shares.items()}


def _portraits(run: Run) -> dict[str, Sprite]:
    """A picture of each kind of object that has been seen, with the player's first."""
    profile = run.profile
    kinds = [kind for kind in run.sprites if class_and_form(kind)[0] in profile.domain.classes]
    kinds.sort(key=lambda kind: (class_and_form(kind)[0] != profile.player, kind))
    return {kind: run.sprites[kind] for kind in kinds}


def _commands(run: Run) -> dict[str, str]:
    """Command lines for this run, by name. They work in the folder that it was trained from."""
    settings, folder = run.settings, run.folder
    if any("__main__:" in name or "<" in name for name in (settings.agent, settings.planner or "")):
        return {}
    if folder.is_absolute() and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    path = f"./{folder}" if str(folder).startswith("-") else str(folder)
    own = ["--agent", settings.agent] if is_plugin(settings.agent) else []
    if settings.terms:  # A run does not store where they came from.
        own += ["--terms", "MODULE:LIST"]
    planner = ["--planner", settings.planner] if settings.planner else []
    env = ["--env", settings.env] if settings.env and is_plugin(settings.env) else []
    resume = ["--out", path, "--resume", "--frames", str(2 * settings.frames)]
    commands = {
        "play": ["play", path, "--video", "game.webm", *own, *planner, *env],
        "resume": ["train", settings.game, *resume, *own, *planner, *env],
    }
    if settings.agent == "dynamics":
        shipped_planner = ["--planner", "default"] if planner else []
        commands["why"] = ["why", path, "--frame", "200", *own, *shipped_planner, *env]
        commands["check"] = ["check", path, *own, *planner, *env]
        commands["rules"] = ["rules", path, "--out", f"{path}/rules.toml", *own]
    return {name: shlex.join(["oomdp", *words]) for name, words in commands.items()}


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"

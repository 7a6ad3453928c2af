"""A run's report: one self-contained HTML file, whose text is in `report.html.jinja`."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, count
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from oomdp_lab.runs.episodes import Death, endings, whole_returns
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.rule_usage import UNUSED_HEADING, rule_usage
from oomdp_lab.runs.run import Run
from oomdp_lab.views import plots
from oomdp_lab.views.atlas import drawing
from oomdp_lab.views.contact_maps import COLOURS, contact_maps
from oomdp_lab.views.moments import frames_behind, last_moments
from oomdp_lab.views.published import PUBLISHED
from oomdp_lab.views.sprites import FIRST_SCREEN
from oomdp_lab.views.wording import counted, number

_MAX_DEATH_MAPS = 5
_DIRECTIONS = {(1, 0): "right", (-1, 0): "left", (0, -1): "up", (0, 1): "down"}


class _DeathMap(NamedTuple):
    """A plot of `deaths` lives, lost in the `rooms` named. None stands for an unknown room."""

    rooms: list[str | None]
    deaths: int
    has_background: bool
    png: bytes


def write_report(run: Run) -> None:
    """Write `report.html` in the run's folder."""
    profile, episodes, usage = run.profile, run.episodes, rule_usage(run)
    starts = accumulate((e.frames for e in episodes), initial=profile.discovery_frames)
    spans = list(map(plots.Span, count(1), starts, episodes, endings(episodes, profile)))
    returns = whole_returns(episodes, profile)
    deaths = [death for episode in episodes for death in episode.deaths]
    reached = [e.screen for e in episodes] + [p.screen for e in episodes for p in e.timeline]
    figures = {"curve": plots.learning_curve(spans)} if len(returns) > 1 else {}
    if spans:
        figures["score"] = plots.timelines(spans, "score")
    if spans and profile.domain.rooms:
        figures["screen"] = plots.timelines(spans, "screen")
    frames = frames_behind(run.sprites, run.simulated) if run.simulated else {}
    size = profile.appearance.screen.width, profile.appearance.screen.height

    pages = Environment(
        loader=PackageLoader("oomdp_lab.views", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": number, "counted": counted, "data_url": _data_url}
    page = pages.get_template("report.html.jinja").render(
        run=run,
        spans=spans,
        returns=returns,
        furthest_screen=max([0, *reached]),
        plots={name: plots.as_png(figure) for name, figure in figures.items()},
        published=PUBLISHED.get(run.settings.game, ()),
        direction=_DIRECTIONS[profile.heading] if profile.heading else None,
        gravity=run.simulated and run.simulated.rulebook.gravity,
        map=drawing(run.atlas, run.simulated, size) if run.simulated else None,
        last_moments=last_moments(run.sprites),
        deaths=len(deaths),
        death_maps=_death_maps(run, deaths),
        causes=Counter(" and ".join(death.on) or "nothing" for death in deaths).most_common(),
        usage=usage,
        unused_heading=UNUSED_HEADING,
        rule_frames=frames,
        contact_maps=contact_maps(run.simulated, run.sprites) if run.simulated else {},
        colours=COLOURS,
    )
    write_atomically(run.folder / "report.html", page.encode())


def _death_maps(run: Run, deaths: Sequence[Death]) -> list[_DeathMap]:
    """Plot the deaths of each of the deadliest rooms, and then all the others together."""

    def plot(drawn: Sequence[Death], background: bytes | None) -> _DeathMap:
        figure = plots.death_map(drawn, run.profile.appearance.screen, background)
        rooms = list(dict.fromkeys(death.room for death in drawn))
        return _DeathMap(rooms, len(drawn), background is not None, plots.as_png(figure))

    if not run.profile.domain.rooms:
        frame = run.sprites.get(FIRST_SCREEN)
        return [plot(deaths, frame.png if frame else None)] if deaths else []
    pictures = run.atlas.pictures
    counts = Counter(death.room for death in deaths if death.room and death.room in pictures)
    deadliest = [room for room, _ in counts.most_common(_MAX_DEATH_MAPS)]
    maps = [plot([d for d in deaths if d.room == room], pictures[room]) for room in deadliest]
    # One room's scenery would misplace the deaths of the others.
    if others := [death for death in deaths if death.room not in deadliest]:
        maps.append(plot(others, None))
    return maps


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"

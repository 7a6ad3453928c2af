"""A run's report: one HTML file that needs nothing else. `report.html.jinja` has its words."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, count
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from oomdp_lab.runs.episodes import Death, endings, whole_returns
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.run import Run
from oomdp_lab.views import plots
from oomdp_lab.views.atlas import drawing
from oomdp_lab.views.contact_maps import COLOURS, contact_maps
from oomdp_lab.views.moments import frames_behind, last_moments
from oomdp_lab.views.published import PUBLISHED
from oomdp_lab.views.sprites import screens
from oomdp_lab.views.wording import counted, number

_MAX_DEATH_MAPS = 5
_DIRECTIONS = {(1, 0): "right", (-1, 0): "left", (0, -1): "up", (0, 1): "down"}


class _DeathMap(NamedTuple):
    """`deaths` on the `screens` named, drawn over a frame of the screen `shown`, if any."""

    screens: list[int]
    deaths: int
    shown: int | None
    png: bytes


def write_report(run: Run) -> None:
    """Write `report.html` in the run's folder."""
    profile, model, episodes = run.profile, run.checked, run.episodes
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
        rules=[(line.split(": ", 1), frames.get(line, ())) for line in model.rules()],
        contact_maps=contact_maps(run.simulated, run.sprites) if run.simulated else {},
        colours=COLOURS,
    )
    write_atomically(run.folder / "report.html", page.encode())


def _death_maps(run: Run, deaths: Sequence[Death]) -> list[_DeathMap]:
    """One for each of the deadliest screens of which a frame was kept, and one for all the rest."""
    frames, by_screen = screens(run.sprites), defaultdict(list)
    for death in deaths:
        by_screen[death.screen if run.profile.domain.rooms else 0].append(death)
    pictured = sorted(by_screen.keys() & frames.keys(), key=lambda s: (-len(by_screen[s]), s))
    own = sorted(pictured[:_MAX_DEATH_MAPS])
    groups: list[tuple[list[int], int | None]] = [([screen], screen) for screen in own]
    if rest := sorted(by_screen.keys() - own):
        groups.append((rest, next((s for s in (*rest, *frames) if s in frames), None)))
    maps = []
    for numbers, shown in groups:
        drawn = [death for screen in numbers for death in by_screen[screen]]
        frame = None if shown is None else frames[shown]
        figure = plots.death_map(drawn, run.profile.appearance.screen, frame)
        maps.append(_DeathMap(numbers, len(drawn), shown, plots.as_png(figure)))
    return maps


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"

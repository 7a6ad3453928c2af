"""A run's report: one HTML file that needs nothing else."""

import io
from base64 import b64encode
from collections import Counter
from html import escape
from itertools import accumulate

import numpy as np
import PIL.Image
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from oomdp import Contact
from oomdp.contact.touch import Thing, touch
from oomdp.tables import table
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.run import Run
from oomdp_lab.views.published import PUBLISHED
from oomdp_lab.views.sprites import MARGIN, Sprite

_STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:60em;margin:2em auto;padding:0 1em}
img{max-width:100%}table{border-collapse:collapse}td,th{padding:.15em .8em .15em 0;
vertical-align:top;border-bottom:1px solid #ddd}"""
_COLOURS = {"dies": "red", "falls": "darkviolet", "costs": "orange", "blocks": "white"}
_COLOURS |= {"pays": "lime", "carries": "cyan", "holds": "deepskyblue"}


def write_report(run: Run) -> None:
    s, episodes = run.settings, run.episodes
    published = PUBLISHED.get(s.game, ())
    deaths = [death for episode in episodes for death in episode.deaths]
    causes = Counter(" and ".join(death.on) or "nothing" for death in deaths)
    parts = [
        f"<h1>{escape(s.game)}: {escape(s.agent)}, seed {s.seed}</h1>",
        f"<p>{run.frames:,} frames in {len(episodes)} episodes, with sticky actions at {s.sticky:g}"
        f" and up to {s.noops} idle frames. These are training episodes, in which the agent takes"
        " risks in order to learn; <code>oomdp play</code> scores the frozen model.</p>",
        "<h2>Learning curve</h2>",
        _image(_curve(run), "Return of each episode against frames trained"),
        "<p>This agent is given a profile of what objects look like,"
        f"{' a direction of progress,' * bool(run.profile.heading)} and joystick macros."
        " Published agents mostly get none of these, so their scores are landmarks and not like"
        " for like.</p>",
        table(("", "score", "protocol"), [(p[0], f"{p[1]:,g}", p[2]) for p in published])
        * bool(published),
        f"<h2>Where lives were lost ({len(deaths)})</h2>",
        _image(_deaths(run), "Where the player was at each death") if deaths else "",
        table(("last touched", "lives"), causes.most_common()) * bool(deaths),
        "<h2>Rules</h2>",
        run.model._repr_html_(),
    ]
    if isinstance(run.model, Contact) and (regions := _regions(run.model, run.sprites)):
        parts += [
            "<h2>Contact regions</h2>",
            "<p>Colour marks where the player's feet (the middle of his last row) must be for each"
            " effect to be known and likely. The thick line is on foot, and the rows above it"
            " are in mid-jump. For what carries him, it marks his middle.</p>",
            _image(regions, "Each object with its learned contact region"),
        ]
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(s.game)}</title>'
    page = f"{head}<style>{_STYLE}</style>{''.join(parts)}</html>"
    write_atomically(run.folder / "report.html", page.encode())


def _image(figure: Figure, description: str) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110, bbox_inches="tight")
    data = b64encode(buffer.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/png;base64,{data}">'


def _curve(run: Run) -> Figure:
    figure = Figure((8, 3.6))
    axes = figure.subplots()
    ends = list(accumulate(episode.frames for episode in run.episodes))
    ends = [run.profile.discovery_frames + end for end in ends]
    axes.plot(ends, [episode.score for episode in run.episodes], "o-", markersize=4)
    for name, score, _ in PUBLISHED.get(run.settings.game, ()):
        axes.axhline(score, color="grey", linestyle=":", linewidth=1)
        axes.text(1.01, score, name, transform=axes.get_yaxis_transform(), va="center", fontsize=9)
    axes.set(
        xlabel="frames trained (the last episode is cut short)", ylabel="return", xlim=(0, None)
    )
    return figure


def _deaths(run: Run) -> Figure:
    figure = Figure((8, 2.8))
    axes = figure.subplots()
    deaths = [(i, d) for i, episode in enumerate(run.episodes, 1) for d in episode.deaths]
    screen = run.profile.appearance.screen
    if screen.rooms:
        axes.plot([i for i, _ in deaths], [d.screen + d.x / screen.width for _, d in deaths], "rx")
        axes.set(xlabel="episode", ylabel="screen")
    else:
        axes.plot([d.x for _, d in deaths], [d.y for _, d in deaths], "rx")
        axes.set(xlabel="x", ylabel="y", xlim=(0, screen.width), ylim=(screen.height, 0))
        axes.set_aspect(0.5)  # the console's pixels are twice as wide as high
    axes.locator_params(integer=True)
    return figure


def _regions(model: Contact, sprites: dict[str, Sprite]) -> Figure | None:
    player = next((s for k, s in sprites.items() if k.startswith(model.domain.player)), None)
    maps = {k: _effects(model, k, sprites[k], player) for k in sorted(sprites) if player}
    maps = {kind: layer for kind, layer in maps.items() if layer.any()}
    if not maps:
        return None
    figure = Figure((9, 2.2 * (rows := -(-len(maps) // 4))), layout="constrained")
    for i, (kind, layer) in enumerate(maps.items(), 1):
        axes = figure.add_subplot(rows, 4, i)
        axes.imshow(PIL.Image.open(io.BytesIO(sprites[kind].png)), interpolation="nearest")
        axes.imshow(layer, interpolation="nearest")
        axes.set_title(kind, fontsize=10, parse_math=False)
        axes.set_axis_off()
    key = [Patch(facecolor=c, edgecolor="grey", label=name) for name, c in _COLOURS.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    return figure


def _effects(model: Contact, kind: str, sprite: Sprite, player: Sprite) -> np.ndarray:
    """An RGBA layer for the sprite, coloured by what happens with the player's feet there."""
    knowledge, size = model.knowledge, (player.w, player.h)
    thing = Thing(kind, MARGIN, MARGIN, sprite.w, sprite.h)
    layer = np.zeros((sprite.h + 2 * MARGIN, sprite.w + 2 * MARGIN, 4))
    # A carrier is met in the air, by the head; all else stands on the ground.
    carrier = knowledge.regions.carries(kind)
    above = player.h // 2 if carrier else player.h - 1
    ground = MARGIN + min(sprite.h - 1, _ground(model, kind)) if not carrier else len(layer)
    spans = [span for (_, k), span in knowledge.footholds.spans().items() if k == kind and span]
    for row, column in np.ndindex(min(ground + 1, len(layer)), layer.shape[1]):
        dx, dy = column - player.w // 2 - MARGIN, row - above - MARGIN
        found = touch(size, thing, (dx, dx, dy, dy), air=row < ground)
        verdict = knowledge.regions.verdict(found) if found else None
        effects = [e for e, p in verdict._asdict().items() if abs(p) > 0.5] if verdict else []
        if row == ground and any(low <= dx <= high for low, high in spans):
            effects = ["known", "holds"]
        if effects[1:] and effects[0] == "known":
            layer[row : row + 1 + (row == ground), column] = to_rgba(_COLOURS[effects[1]], 0.75)
    return layer


def _ground(model: Contact, kind: str) -> int:
    """How many rows below the top of a thing of `kind` the player's feet are when he walks."""
    region = model.knowledge.regions.regions.get((kind, False))
    touches = (
        [*region.harmless.counts, *(t for c in region.blamed.values() for t in c)] if region else []
    )
    return max((t.top for t in touches), default=1) - 1

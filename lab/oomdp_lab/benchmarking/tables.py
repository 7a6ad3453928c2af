"""A benchmark's summary as text, Markdown and CSV."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from oomdp_lab.benchmarking.aggregates import MIN_RUNS
from oomdp_lab.benchmarking.anchors import (
    AGENTS,
    BASELINES,
    BASELINES_SOURCE,
    BEYOND_100K,
    PublishedAgent,
    best_at_100k,
)
from oomdp_lab.benchmarking.floor import LIMIT_FRAMES, SKIP_FRAMES
from oomdp_lab.benchmarking.spec import RANDOM
from oomdp_lab.experiments.spreadsheet import to_csv
from oomdp_lab.plugins.loading import is_plugin
from oomdp_lab.views.wording import counted

Summary = dict[str, Any]
_MACROS = "the profile's macros; a draft draws on all 18 actions, and may press for under 4 frames"
_COLUMNS = "agent game seed status eval_frames trained_frames episode return hns episode_frames"


def as_text(summary: Summary) -> str:
    """What the command prints: the table of games, and the aggregates."""
    return "\n".join([*_games_table(summary), "", *_aggregate_lines(summary)])


def as_markdown(summary: Summary) -> str:
    """The page `table.md`, which adds the problems and the comparison with published agents."""
    lines = ["# Benchmark", "", *_games_table(summary), "", *_aggregate_lines(summary), ""]
    lines += [
        "HNS is (score - random) / (human - random), with the random and human scores of "
        f"{BASELINES_SOURCE}. CPU minutes are those of one run's training, with discovery and "
        "without evaluation. Cost is that time in bare emulator frames a frame.",
        "",
    ]
    if found := problems(summary):
        lines += ["## Problems", "", *(f"- {_escaped(line)}" for line in found), ""]
    lines += ["## Beside published agents", "", *_comparisons(summary)]
    return "\n".join([*lines, "## Differences of protocol", "", *_protocol_table(summary), ""])


def as_csv(summary: Summary) -> bytes:
    """One row for each episode of each evaluation.

    A refused or failed seed ends in one row with the published random score.
    """
    protocol = summary["protocol"]
    table: list[list[Any]] = [_COLUMNS.split()]
    for name, game in summary["games"].items():
        for seed in game["seeds"]:
            rows: list[tuple[Any, ...]] = [
                ("done", done["point"], done["frames"], episode, score, length)
                for done in seed["evaluations"]
                for episode, (score, length) in enumerate(zip(done["returns"], done["lengths"]))
            ]
            if seed["status"] != "done":
                rows.append((seed["status"], protocol["frames"], None, None, seed["score"], None))
            for *columns, score, length in rows:
                hns = BASELINES[name].normalised(score) if name in BASELINES else None
                table.append([protocol["agent"], name, seed["seed"], *columns, score, hns, length])
    return to_csv(table)


def sweep_table(rows: Sequence[Summary]) -> list[str]:
    """A row for each combination of settings, with each game's mean score and the aggregates."""
    keys, games = list(rows[0]["settings"]), list(rows[0]["games"])
    table = [[*keys, *games, "mean HNS", "median", "IQM", "IQM's 95% interval"]]
    for row in rows:
        interval = row["iqm_ci95"] and " to ".join(_number(end, 3) for end in row["iqm_ci95"])
        table.append(
            [
                *(_setting(row["settings"][key]) for key in keys),
                *(_number(row["games"][game]["mean"], 1) for game in games),
                *(_number(row[key], 3) for key in ("mean_hns", "median_hns", "iqm")),
                interval or "-",
            ]
        )
    return _table(table, range(len(table[0])))


def assignments(settings: Mapping[str, object], separator: str = ", ") -> str:
    """Such as "beam.width=8, beam.margins=false"."""
    return separator.join(f"{key}={_setting(value)}" for key, value in settings.items())


def _setting(value: object) -> str:
    return str(value).lower().removesuffix(".0")


def problems(summary: Summary) -> list[str]:
    """A line for each refusal, crash and warning."""
    lines = []
    for name, game in summary["games"].items():
        consequence = "counts as random play" if name in BASELINES else "has no score"
        for seed in game["seeds"]:
            where = f"{name}, seed {seed['seed']}"
            lines += [f"{where}: {warning}" for warning in seed["warnings"]]
            if seed["status"] == "refused":
                lines.append(f"{where}, was refused, and {consequence}: {seed['error']}")
            elif seed["status"] == "failed":
                lines.append(
                    f"{where}, failed, and {consequence} until it is rerun: {seed['error']}"
                )
    return lines


def _games_table(summary: Summary) -> list[str]:
    numeric = ["seeds", "score", "HNS", "random", "human", "best at 100k", "CPU min", "cost"]
    rows = [["game", *numeric, "given", "problems"]]
    rows += [_game_row(name, game) for name, game in summary["games"].items()]
    return _table(rows, range(1, 1 + len(numeric)))


def _game_row(name: str, game: dict[str, Any]) -> list[str]:
    random, human = BASELINES.get(name, (None, None))
    best = best_at_100k(name)
    statuses = [seed["status"] for seed in game["seeds"]]
    unscored = [f"{statuses.count(s)} {s}" for s in ("refused", "failed") if s in statuses]
    given_without_digest = " ".join(game["given"].split()[:2])
    return [
        name,
        str(len(statuses)),
        _number(game["mean"], 1),
        _number(game["hns"], 3),
        _number(random, 1),
        _number(human, 1),
        _number(best.scores[name] if best else None, 1),
        _number(game["cpu_minutes"], 2),
        _number(game["training_cost"], 1),
        given_without_digest,
        ", ".join(unscored),
    ]


def _aggregate_lines(summary: Summary) -> list[str]:
    seed_counts = [
        len(game["runs"]) for game in summary["games"].values() if game["hns"] is not None
    ]
    lines = []
    if seed_counts:
        mean, median, iqm = (_number(summary[key], 3) for key in ("mean_hns", "median_hns", "iqm"))
        if summary["iqm_ci95"] is None:
            interval = f"no interval: that takes {MIN_RUNS} runs that vary, and 2 of each game"
        else:
            low, high = summary["iqm_ci95"]
            interval = f"95% interval {_number(low, 3)} to {_number(high, 3)}"
        games = counted(len(seed_counts), "game")
        lines.append(
            f"Over {games}: mean HNS {mean}, median {median}, IQM {iqm} "
            f"({interval}); {summary['above_human']} above human."
        )
    if len(set(seed_counts)) > 1:
        lines.append("Games with more seeds weigh more in the IQM.")
    if missing := ", ".join(summary["no_anchors"]):
        lines.append(f"No HNS, and left out of the aggregates, for lack of anchors: {missing}.")
    if (cost := summary["median_training_cost"]) is not None:
        lines.append(f"Training cost a median of {cost:.1f} bare emulator frames a frame.")
    return lines


def _comparisons(summary: Summary) -> list[str]:
    lines = []
    for key, agents, of in (
        ("published", AGENTS, "Atari-100k's {} games"),
        ("published_beyond_100k", [BEYOND_100K], "{} other games of Atari-57"),
    ):
        if summary[key]["games"]:
            lines += [*_comparison_table(summary, summary[key], agents, of), ""]
    return lines or ["None of these games has a published score at 400,000 frames.", ""]


def _comparison_table(
    summary: Summary, published: dict[str, Any], agents: Sequence[PublishedAgent], of: str
) -> list[str]:
    """`of` names the games that these `agents` have played, with a place for their number."""

    def cells(found: dict[str, Any]) -> list[str]:
        figures = [_number(found[key], 3) for key in ("mean_hns", "median_hns", "iqm")]
        return [*figures, str(found["above_human"])]

    rows = [["agent", "mean HNS", "median", "IQM", "above human", "sees", "scores from"]]
    sees = "nothing" if summary["protocol"]["agent"] == RANDOM else "objects"
    rows.append(
        [f"**{_escaped(_agent_name(summary))}**", *cells(published["ours"]), sees, "this folder"]
    )
    rows += [[a.name, *cells(published["agents"][a.name]), a.input, a.source] for a in agents]
    games = f"{len(published['games'])} of {of.format(len(agents[0].scores))}"
    note = f"Every row is over the same {games}. Each IQM here is of the games' means, and not "
    note += "of runs, so it differs from the papers' own."
    return [note, "", *_table(rows, range(1, 5))]


def _protocol_table(summary: Summary) -> list[str]:
    protocol = summary["protocol"]
    perception = (
        "a profile of what objects look like: shipped, drafted or the user's own, as listed"
    )
    actions = _MACROS
    limit = "the profile's frame limit"
    knowledge = "coded mechanics of motion and contact; the profile's direction of progress, if any"
    frames = f"{protocol['frames']:,}, with discovery's"
    if is_plugin(protocol["agent"]):
        knowledge = "whatever the plug-in's code holds"
    if protocol["agent"] == RANDOM:
        perception, knowledge, frames = "none", "nothing", "0"
        limit = f"{LIMIT_FRAMES:,} frames"
        actions = f"ALE's minimal set, every {SKIP_FRAMES} frames"
    switches = ", ".join(
        f"{k} {protocol[k]}" for k in ("mode", "difficulty") if protocol[k] is not None
    )
    rows = [
        ["", _escaped(_agent_name(summary)), "published agents"],
        ["perception", perception, "learned from pixels"],
        ["actions", actions, f"ALE's minimal set, each held for {SKIP_FRAMES} frames"],
        ["knows beforehand", knowledge, "no mechanics"],
        ["training frames", frames, "400,000"],
        ["evaluation episodes", f"{protocol['episodes']:,} a seed", "usually 100"],
        ["an episode's cap", limit, "108,000 frames"],
        ["idle frames", f"up to {protocol['noops']:,}", "up to 30; Simulus at most 1, STORM none"],
        [
            "sticky actions",
            f"{protocol['sticky']:g}",
            "0; on for STORM, and for BBF outside Atari-100k",
        ],
        ["switches", switches or "default", "default, as for the random and human scores"],
        ["settings", assignments(protocol["config"]) or "default", "each paper's own"],
        ["hardware", "one CPU core a run", "a GPU, for hours to days a game"],
    ]
    return _table(rows, ())


def _agent_name(summary: Summary) -> str:
    return " with ".join(filter(None, (summary["protocol"][key] for key in ("agent", "planner"))))


def _table(rows: list[list[str]], numeric: Sequence[int]) -> list[str]:
    """The lines of a Markdown table, padded so that it reads well as plain text too.

    The first row is the header. The columns whose indices are in `numeric` are aligned right.
    """
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rule = [
        ":".rjust(width, "-") if i in numeric else "-" * width for i, width in enumerate(widths)
    ]
    pads = [str.rjust if i in numeric else str.ljust for i in range(len(widths))]
    return [
        f"| {' | '.join(pad(cell, width) for pad, cell, width in zip(pads, row, widths))} |"
        for row in (rows[0], rule, *rows[1:])
    ]


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:z,.{decimals}f}"


def _escaped(text: str) -> str:
    """The text on one line, with a backslash before whatever Markdown would interpret."""
    return re.sub(r"([\\`*_\[\]<>|&!~$])", r"\\\1", " ".join(text.split()))

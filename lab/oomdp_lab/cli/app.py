"""The `oomdp` command. Each command imports what it needs, so that `--help` is instant."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from oomdp_lab.runs.signals import Stopped
from oomdp_lab.streams import stdout_to_stderr, tell

app = typer.Typer(
    help="See objects in Atari frames, learn rules that a person can read, and plan with them.",
    add_completion=False,
    pretty_exceptions_enable=False,
)

Game = Annotated[
    str, Argument(metavar="GAME", help="A game or small world, or the path of a profile.")
]
RunName = Annotated[str, Argument(metavar="RUN", help="A run folder, or a shipped model.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on stdout.")]
Rom = Annotated[Path | None, Option(metavar="FILE", help="A ROM in place of the one in ale-py.")]
Env = Annotated[str | None, Option(metavar="ID", help="A Gymnasium env in place of the emulator.")]
Mode = Annotated[int | None, Option(metavar="N", help="One of the game's modes.")]
Difficulty = Annotated[int | None, Option(metavar="N", help="One of the game's difficulties.")]
Planner = Annotated[
    str | None, Option(metavar="NAME", help="A planner of your own, as module:Factory.")
]
OwnAgent = Annotated[
    str | None, Option(metavar="NAME", help="For a run of your own model, its module:Factory.")
]
OwnTerms = Annotated[
    str | None, Option(metavar="MODULE:LIST", help="Terms of your own, such as Predicates.")
]
Rules = Annotated[
    Path | None, Option(metavar="FILE", help="Play by this file of rules, and not by the model.")
]
Policy = Annotated[
    str | None, Option(metavar="auto|search|values", help="Force one controller, or let it choose.")
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting; `oomdp config` lists them."),
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
_STICKY = Option(metavar="P", help="The chance that a frame repeats the last frame's action.")
_NOOPS = Option(metavar="N", help="Idle 0 to N frames after each reset.")
_DISCOVER = Option("--discover", help="Draft a profile even where one is shipped.")
_SEED = Option(metavar="S", help="The same seed gives the same result.")


def _print_version(wanted: bool) -> None:
    if wanted:
        from oomdp import __version__

        print(f"oomdp {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Annotated[Path | None, Option(metavar="RUN", help="A folder for the run.")] = None,
    as_json: Json = False,
) -> None:
    """Learn Pitfall's first screen from nothing, play it, print the rules and write a video."""
    _run("demo", as_json, out)


@app.command()
def games(as_json: Json = False) -> None:
    """List the profiles and ROMs at hand."""
    _run("games", as_json)


@app.command()
def train(
    game: Game,
    task: Annotated[str | None, Option(help="score (default), first-screen or explore.")] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="A model's name, or module:Factory.")
    ] = None,
    planner: Planner = None,
    terms: OwnTerms = None,
    frames: Annotated[int | None, Option(metavar="N", help="The most frames to train for.")] = None,
    seed: Annotated[int | None, _SEED] = None,
    sticky: Annotated[float | None, _STICKY] = None,
    noops: Annotated[int | None, _NOOPS] = None,
    mode: Mode = None,
    difficulty: Difficulty = None,
    rom: Rom = None,
    env: Env = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="A folder for the run.")] = None,
    discover: Annotated[bool, _DISCOVER] = False,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    policy: Policy = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Learn a game, and keep the model in a run folder."""
    options: dict[str, Any] = {
        "task": task,
        "agent": agent,
        "frames": frames,
        "seed": seed,
        "sticky": sticky,
    }
    options |= {"noops": noops, "rom": str(rom) if rom else None, "env": env}
    options |= {"mode": mode, "difficulty": difficulty, "planner": planner}
    options |= {"discover": discover or None, "terms": terms}
    options["config"] = _settings(config, assignments, policy)
    _run("train", as_json, game, out, resume, options)


@app.command()
def play(
    run: RunName,
    episodes: Annotated[int, Option(metavar="N", help="How many episodes to play.")] = 1,
    seed: Annotated[int, _SEED] = 0,
    sticky: Annotated[float | None, _STICKY] = None,
    noops: Annotated[int | None, _NOOPS] = None,
    frames: Annotated[int | None, Option(metavar="N", help="Cut each episode off there.")] = None,
    mode: Mode = None,
    difficulty: Difficulty = None,
    agent: OwnAgent = None,
    terms: OwnTerms = None,
    planner: Planner = None,
    rom: Rom = None,
    env: Env = None,
    rules: Rules = None,
    video: Annotated[Path | None, Option(metavar="FILE", help="Write a .webm or .mp4.")] = None,
    watch: Annotated[bool, Option("--watch", help="Show play in a window.")] = False,
    goal: Annotated[
        str | None, Option("--goal", metavar="GOAL", help="Go there instead: 'harry.y >= 150'.")
    ] = None,
    policy: Policy = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Play with a run's model frozen: it learns nothing, and still plans."""
    options: dict[str, Any] = {"episodes": episodes, "seed": seed, "sticky": sticky, "noops": noops}
    options |= {"goal": goal, "frames": frames, "mode": mode, "difficulty": difficulty}
    options |= {"agent": agent, "planner": planner, "rules": rules, "terms": terms}
    options["config"] = _settings(config, assignments, policy)
    _run("play", as_json, run, rom=rom, env=env, video=video, watch=watch, **options)


@app.command()
def compare(
    runs: Annotated[
        list[str], Argument(metavar="RUN...", help="Runs, shipped models or benchmark folders.")
    ],
    out: Annotated[Path | None, Option(metavar="FILE.png", help="Draw the curves here.")] = None,
    as_json: Json = False,
) -> None:
    """Print the final scores and the settings that differ, and draw the curves together."""
    _run("compare", as_json, runs, out)


@app.command()
def config(as_json: Json = False) -> None:
    """Print every setting with its default, unit and meaning, as TOML that --config takes."""
    _run("config", as_json)


@app.command()
def rules(
    run: RunName,
    out: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Write all that is learned, to edit.")
    ] = None,
    pddl: Annotated[
        Path | None, Option(metavar="DIR", help="Write a small world's model in PDDL.")
    ] = None,
    agent: OwnAgent = None,
    terms: OwnTerms = None,
    as_json: Json = False,
) -> None:
    """Print a run's model as a person would read it."""
    _run("rules", as_json, run, agent, terms, out, pddl)


@app.command()
def check(
    run: RunName,
    frames: Annotated[int, Option(metavar="N", help="How many frames to play.")] = 4000,
    seed: Annotated[int, _SEED] = 0,
    sticky: Annotated[float | None, _STICKY] = None,
    noops: Annotated[int | None, _NOOPS] = None,
    mode: Mode = None,
    difficulty: Difficulty = None,
    rules: Rules = None,
    agent: OwnAgent = None,
    terms: OwnTerms = None,
    planner: Planner = None,
    rom: Rom = None,
    env: Env = None,
    policy: Policy = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Score a run's predictions on fresh play."""
    options: dict[str, Any] = {"frames": frames, "seed": seed, "sticky": sticky, "noops": noops}
    options |= {"mode": mode, "difficulty": difficulty, "rules": rules, "agent": agent}
    options["config"] = _settings(config, assignments, policy)
    _run("check", as_json, run, planner=planner, terms=terms, rom=rom, env=env, **options)


@app.command()
def why(
    run: RunName,
    frame: Annotated[int, Option(metavar="N", help="Of the episode that `play` would give.")],
    image: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw that screen, with the plan.")
    ] = None,
    seed: Annotated[int, _SEED] = 0,
    sticky: Annotated[float | None, _STICKY] = None,
    noops: Annotated[int | None, _NOOPS] = None,
    mode: Mode = None,
    difficulty: Difficulty = None,
    rules: Rules = None,
    planner: Annotated[
        str | None, Option(metavar="default", help="For a run of your own planner.")
    ] = None,
    terms: OwnTerms = None,
    rom: Rom = None,
    env: Env = None,
    policy: Policy = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Show one decision of frozen play, the actions that lost, and the rules that decided."""
    options: dict[str, Any] = {"image": image, "seed": seed, "sticky": sticky, "noops": noops}
    options |= {"mode": mode, "difficulty": difficulty, "rules": rules, "planner": planner}
    options["config"] = _settings(config, assignments, policy)
    _run("why", as_json, run, frame, terms=terms, rom=rom, env=env, **options)


@app.command()
def abstract(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder.")],
    output: Annotated[
        str, Option(metavar="WHAT", help="An attribute such as harry.y, a term, or reward.")
    ],
    agent: OwnAgent = None,
    terms: OwnTerms = None,
    as_json: Json = False,
) -> None:
    """Find which objects and terms matter for an output, from a run's recorded transitions."""
    _run("abstract", as_json, run, output, agent, terms)


@app.command()
def detect(
    game: Game,
    images: Annotated[
        list[Path], Argument(metavar="IMAGE...", help="Screenshots, .npy frames or folders.")
    ],
    overlay: Annotated[Path | None, Option(metavar="DIR", help="Draw the boxes in here.")] = None,
    terms: Annotated[bool, Option("--terms", help="Also list the terms that hold.")] = False,
    as_json: Json = False,
) -> None:
    """Find the objects in screenshots."""
    from oomdp_lab.cli import detecting

    refused = False
    for result in detecting.detect(game, images, overlay, terms):
        if isinstance(result, ValueError):
            refused = True
            tell(str(result))
        else:
            _print(*result, as_json)
    if refused:
        raise typer.Exit(2)


@app.command()
def discover(
    game: Annotated[str, Argument(metavar="GAME", help="Any game that `oomdp games` lists.")],
    out: Annotated[Path, Option(metavar="PROFILE.toml", help="Its contact sheet goes beside it.")],
    frames: Annotated[int, Option(metavar="N", help="How many frames to play.")] = 8000,
    seed: Annotated[int, _SEED] = 0,
    mode: Mode = None,
    difficulty: Difficulty = None,
    rom: Rom = None,
    env: Env = None,
    as_json: Json = False,
) -> None:
    """Play a game at random, and draft its profile."""
    options = {"frames": frames, "seed": seed, "mode": mode, "difficulty": difficulty}
    _run("discover", as_json, game, out, rom=rom, env=env, **options)


@app.command()
def experiment(
    name: Annotated[str, Argument(metavar="NAME", help="Such as taxi, or module:spec.")],
    agent: Annotated[str | None, Option(metavar="NAME", help="Only this row.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Run seeds 0 to N - 1.")] = None,
    jobs: Annotated[int, Option(metavar="N", help="How many cores to use.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Use this Ray cluster.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for the results.")] = None,
    as_json: Json = False,
) -> None:
    """Run agents over many seeds, and write a table and a plot."""
    options = {"agent": agent, "seeds": seeds, "jobs": jobs, "ray": ray, "out": out}
    if _run("experiment", as_json, name, **options)["failed"]:
        raise typer.Exit(1)


@app.command()
def benchmark(
    games: Annotated[
        list[str] | None, Argument(metavar="[GAME...]", help="Games, or the paths of profiles.")
    ] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="atari-100k or atari-57.")] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="A model's name, module:Factory, or random.")
    ] = None,
    planner: Planner = None,
    seeds: Annotated[int, Option(metavar="N", help="How many runs of each game.")] = 3,
    first_seed: Annotated[int, Option(metavar="S", help="Run seeds S to S + N - 1.")] = 0,
    frames: Annotated[int, Option(metavar="N", help="A run's budget, with discovery.")] = 400_000,
    eval_every: Annotated[int, Option(metavar="N", help="Frames between evaluations.")] = 100_000,
    episodes: Annotated[int, Option(metavar="N", help="Episodes in each evaluation.")] = 10,
    discover: Annotated[bool, _DISCOVER] = False,
    sticky: Annotated[float | None, _STICKY] = None,
    noops: Annotated[int, _NOOPS] = 30,
    mode: Mode = None,
    difficulty: Difficulty = None,
    jobs: Annotated[int, Option(metavar="N", help="How many cores to use.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Use this Ray cluster.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for the results.")] = None,
    policy: Policy = None,
    assignments: Assignments = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Train and score games over seeds, beside the published agents."""
    options: dict[str, Any] = {"suite": suite, "agent": agent, "planner": planner, "seeds": seeds}
    options |= {"first_seed": first_seed, "frames": frames, "eval_every": eval_every}
    options |= {"episodes": episodes, "discover": discover, "sticky": sticky, "noops": noops}
    options |= {"mode": mode, "difficulty": difficulty, "jobs": jobs, "ray": ray, "out": out}
    options["config"] = _settings(config, assignments, policy)
    if _run("benchmark", as_json, games or [], **options)["failed"]:
        raise typer.Exit(1)


def _settings(file: Path | None, assignments: list[str] | None, policy: str | None) -> object:
    from oomdp_lab.runs.configuring import typed_values

    return typed_values(file, assignments or [], policy)


def _run(command: str, as_json: bool, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Call the function of this name in `commands`, print its result, and return its JSON."""
    try:
        with stdout_to_stderr():
            from oomdp_lab.cli import commands

            data, text = getattr(commands, command)(*arguments, **options)
    except Stopped as stop:
        raise typer.Exit(stop.status) from None
    _print(data, text, as_json)
    return dict(data)


def _print(data: object, text: str, as_json: bool) -> None:
    try:
        print(json.dumps(data) if as_json else text, flush=True)
    except OSError as error:
        # What is still in the buffer would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "stdout") from None

"""The `oomdp` command. Each command imports what it needs, so that `--help` is instant."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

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
_STICKY = Option(metavar="P", help="The chance that a frame repeats the last frame's action.")
_NOOPS = Option(metavar="N", help="Idle 0 to N frames after each reset.")
_SEED = Option(metavar="S", help="The same seed gives the same result.")


@app.command()
def demo(
    out: Annotated[Path | None, Option(metavar="RUN", help="A folder for the run.")] = None,
    as_json: Json = False,
) -> None:
    """Learn Pitfall's first screen from nothing, play it, print the rules and write a video."""
    from oomdp_lab.cli import commands

    _print(*commands.demo(out), as_json)


@app.command()
def games(as_json: Json = False) -> None:
    """List the profiles and ROMs at hand."""
    from oomdp_lab.cli import commands

    _print(*commands.games(), as_json)


@app.command()
def train(
    game: Game,
    task: Annotated[str | None, Option(help="score (default), first-screen or explore.")] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Each task has a default.")] = None,
    frames: Annotated[int | None, Option(metavar="N", help="The most frames to train for.")] = None,
    seed: Annotated[int | None, _SEED] = None,
    sticky: Annotated[float | None, _STICKY] = None,
    noops: Annotated[int | None, _NOOPS] = None,
    rom: Rom = None,
    env: Env = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="A folder for the run.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    as_json: Json = False,
) -> None:
    """Learn a game, and keep the model in a run folder."""
    from oomdp_lab.cli import commands

    options = {"task": task, "agent": agent, "frames": frames, "seed": seed, "sticky": sticky}
    options |= {"noops": noops, "rom": str(rom) if rom else None, "env": env}
    _print(*commands.train(game, out, resume, options), as_json)


@app.command()
def play(
    run: RunName,
    episodes: Annotated[int, Option(metavar="N", help="How many episodes to play.")] = 1,
    seed: Annotated[int, _SEED] = 0,
    sticky: Annotated[float, _STICKY] = 0.0,
    noops: Annotated[int, _NOOPS] = 0,
    rom: Rom = None,
    env: Env = None,
    video: Annotated[Path | None, Option(metavar="FILE", help="Write a .webm or .mp4.")] = None,
    watch: Annotated[bool, Option("--watch", help="Show play in a window.")] = False,
    goal: Annotated[
        str | None, Option("--goal", metavar="GOAL", help="Go there instead: 'harry.y >= 150'.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Play with a run's model frozen: it learns nothing, and still plans."""
    from oomdp_lab.cli import commands

    options = {"episodes": episodes, "seed": seed, "sticky": sticky, "noops": noops, "goal": goal}
    _print(*commands.play(run, rom=rom, env=env, video=video, watch=watch, **options), as_json)


@app.command()
def rules(run: RunName, as_json: Json = False) -> None:
    """Print a run's model as a person would read it."""
    from oomdp_lab.cli import commands

    _print(*commands.rules(run), as_json)


@app.command()
def abstract(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder.")],
    output: Annotated[
        str, Option(metavar="WHAT", help="An attribute such as harry.y, a term, or reward.")
    ],
    as_json: Json = False,
) -> None:
    """Find which objects and terms matter for an output, from a run's recorded transitions."""
    from oomdp_lab.cli import commands

    _print(*commands.abstract(run, output), as_json)


@app.command()
def detect(
    game: Game,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Screenshots of the game.")],
    overlay: Annotated[Path | None, Option(metavar="DIR", help="Draw the boxes in here.")] = None,
    as_json: Json = False,
) -> None:
    """Find the objects in screenshots."""
    from oomdp_lab.cli import detecting

    refused = False
    for result in detecting.detect(game, images, overlay):
        if isinstance(result, ValueError):
            refused = bool(_refuse(str(result)))
        else:
            _print(*result, as_json)
    if refused:
        raise typer.Exit(2)


@app.command()
def discover(
    game: Annotated[str, Argument(metavar="GAME", help="Any game that `oomdp games` lists.")],
    out: Annotated[Path, Option(metavar="PROFILE.toml", help="Its contact sheet goes beside it.")],
    frames: Annotated[int, Option(metavar="N", help="How many frames to play.")] = 4000,
    seed: Annotated[int, _SEED] = 0,
    rom: Rom = None,
    env: Env = None,
    as_json: Json = False,
) -> None:
    """Play a game at random, and draft its profile."""
    from oomdp_lab.cli import commands

    _print(*commands.discover(game, out, frames=frames, seed=seed, rom=rom, env=env), as_json)


@app.command()
def experiment(
    name: Annotated[str, Argument(metavar="NAME", help="Such as taxi, or pitfall-first-screen.")],
    agent: Annotated[str | None, Option(metavar="NAME", help="Only this row.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Run seeds 0 to N - 1.")] = None,
    jobs: Annotated[int, Option(metavar="N", help="How many cores to use.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Use this Ray cluster.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for the results.")] = None,
    as_json: Json = False,
) -> None:
    """Run agents over many seeds, and write a table and a plot."""
    from oomdp_lab.cli import commands

    data, text = commands.experiment(name, agent=agent, seeds=seeds, jobs=jobs, ray=ray, out=out)
    _print(data, text, as_json)
    if data["failed"]:
        raise typer.Exit(1)


def _print(data: object, text: str, as_json: bool) -> None:
    print(json.dumps(data) if as_json else text, flush=True)


def main(arguments: list[str] | None = None) -> int:
    """Exit status: 0 done, 1 a seed of an experiment failed, 2 bad input, 130 interrupted."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status = app(arguments or ["--help"], prog_name="oomdp", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except typer.TyperException as error:
        return _refuse(f"{error.format_message()} See oomdp --help.")
    except OSError as error:
        return _refuse(f"{error.filename or 'error'}: {error.strerror or error}")
    except ValueError as error:
        from oomdp import InputError

        if not isinstance(error, InputError):
            raise
        return _refuse(str(error))
    return status or 0


def _refuse(message: str) -> int:
    print("oomdp:", " ".join(message.splitlines()), file=sys.stderr)
    return 2

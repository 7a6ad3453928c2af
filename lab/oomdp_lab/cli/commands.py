"""The body of each command. Each returns its result both as JSON data and as text."""

import shlex
import sys
import textwrap
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from oomdp import InputError
from oomdp.config import Config
from oomdp.config.keys import as_toml, flattened
from oomdp.worlds import WORLDS
from oomdp_lab import abstracting, accuracy, explaining
from oomdp_lab.cli.benchmarking import benchmark as benchmark
from oomdp_lab.cli.progress import seed_progress, training_progress
from oomdp_lab.pddl.writing import FILES as PDDL_FILES
from oomdp_lab.pddl.writing import export
from oomdp_lab.runs import playing, training
from oomdp_lab.runs.episodes import Episode, totals, whole_returns
from oomdp_lab.runs.files import is_vacant, write_atomically
from oomdp_lab.runs.loading import load_run, shipped_runs
from oomdp_lab.runs.opening import open_run
from oomdp_lab.runs.pursuit import Attempt
from oomdp_lab.runs.rule_usage import lines_of, rule_usage
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import MAX_SEED, check_range
from oomdp_lab.views.pictures import png
from oomdp_lab.views.wording import counted, number
from oomdp_roms import discovery
from oomdp_roms.cartridge import roms_at_hand
from oomdp_roms.profile import shipped_profiles

Result = tuple[dict[str, Any], str]


def demo(out: Path | None) -> Result:
    folders = (Path("runs", f"demo-{n}" if n > 1 else "demo") for n in count(1))
    folder = out or next(filter(is_vacant, folders))
    with open_run("pitfall", folder, False, {"task": "first-screen"}) as run:
        print("Learning Pitfall's first screen from pixels...", file=sys.stderr)
        trained, learning = _train(run)
    video = folder / "crossing.webm"
    played = playing.play(run, video=video)
    lines = run.checked.rules()
    data = {"train": trained, "play": totals(played), "rules": lines, "video": str(video)}
    text = [learning, "", "The rules it learned (for each action, the first that fits):"]
    text += [f"  {line}" for line in lines]
    text += ["", f"With those rules frozen: {_describe(played[0])}.", f"Video: {video}", ""]
    text += [
        "Next, watch the shipped model play the whole game (it takes a few minutes):",
        f"  {sys.argv[0]} play pitfall --video game.webm",
        f"  {sys.argv[0]} rules pitfall",
    ]
    return data, "\n".join(text)


def games() -> Result:
    profiles, roms = list(shipped_profiles()), sorted(roms_at_hand())
    listed = textwrap.fill(", ".join(roms), 96, initial_indent="  ", subsequent_indent="  ")
    models = list(shipped_runs())
    text = [f"Profiles, ready to train: {', '.join(profiles)}"]
    text += [f"Small worlds: {', '.join(WORLDS)}"]
    text += [f"Trained models, ready to play: {', '.join(models)}"]
    text += [
        f"ROMs at hand ({len(roms)}); `train` discovers a profile where there is none:",
        listed,
    ]
    return {
        "profiles": profiles,
        "worlds": list(WORLDS),
        "models": models,
        "roms": roms,
    }, "\n".join(text)


def train(game: str, out: Path | None, resume: bool, options: dict[str, Any]) -> Result:
    with open_run(game, out, resume, options) as run:
        return _train(run)


def play(run: str, **options: Any) -> Result:
    loaded = load_run(run, agent=options.pop("agent"), terms=options.pop("terms"))
    played = playing.play(loaded, **options)
    small_world = loaded.settings.game in WORLDS
    lines = [
        f"Episode {i}: {_describe(episode, small_world)}{', cut off' if episode.cut else ''}"
        for i, episode in enumerate(played, 1)
    ]
    if attempts := [episode for episode in played if isinstance(episode, Attempt)]:
        verdicts = ("goal reached" if a.reached else f"goal not reached: {a.why}" for a in attempts)
        data = {"goal": options["goal"], "reached": all(a.reached for a in attempts)}
        return totals(played) | data, "\n".join(map("; ".join, zip(lines, verdicts)))
    if len(played) > 1:
        lines.append(f"Mean return: {fmean(episode.score for episode in played):,.1f}")
    return totals(played), "\n".join(lines)


def rules(
    run: str, agent: str | None, terms: str | None, out: Path | None, pddl: Path | None
) -> Result:
    if out and pddl:
        raise InputError("--out is for a cartridge and --pddl for a small world; give only one")
    loaded = load_run(run, agent=agent, terms=terms)
    usage = rule_usage(loaded)
    data: dict[str, Any] = {
        "plays_by": usage.plays_by,
        "rules": lines_of(usage.used),
        "unused": lines_of(usage.unused),
    }
    if simulated := loaded.simulated:
        data["rulebook"] = msgspec.to_builtins(simulated.rulebook, enc_hook=np.generic.item)
    if pddl:
        files, paths = export(loaded, pddl), [str(pddl / file) for file in PDDL_FILES]
        language, operators = "PPDDL" if files.probabilistic else "PDDL", len(files.actions)
        data["pddl"] = {"files": paths, "language": language, "actions": files.actions}
        return (
            data,
            f"Wrote {' and '.join(paths)}, in {language}, with {counted(operators, 'operator')}.",
        )
    if out is None:
        return data, usage.as_text()
    from oomdp_lab.runs.rules_file import write_rules  # numba is slow to import

    write_rules(loaded, out)
    command = f"oomdp play {shlex.quote(run)} --rules {shlex.quote(str(out))}"
    if terms:
        command += f" --terms {shlex.quote(terms)}"
    return data | {"out": str(out)}, f"{usage.summary}\nWrote {out}. Edit it, and then: {command}"


def compare(runs: list[str], out: Path | None) -> Result:
    from oomdp_lab import comparing  # matplotlib takes a second to import

    found = comparing.compare(*runs, out=out)
    return found, comparing.as_text(found)


def config() -> Result:
    return {"settings": flattened(Config())}, as_toml(Config())


def check(run: str, **options: Any) -> Result:
    found = accuracy.check(run, **options)
    return found, accuracy.as_text(found)


def why(run: str, frame: int, **options: Any) -> Result:
    found = explaining.why(run, frame, **options)
    return found, explaining.as_text(found)


def abstract(run: str, output: str, agent: str | None, terms: str | None) -> Result:
    model = abstracting.abstract(load_run(run, agent=agent, terms=terms), output)
    return abstracting.as_json(model), abstracting.as_text(model)


def discover(game: str, out: Path, **options: Any) -> Result:
    sheet = out.with_suffix(".png") if out.name else out
    if out.suffix.lower() != ".toml":
        raise InputError(f"--out {out} must name a file that ends in .toml")
    for path in (out, sheet):
        if path.exists():
            raise InputError(f"{path} exists already; remove it, or choose another --out")
    check_range("--seed", options["seed"], 0, MAX_SEED)
    if blocked := next((path for path in out.parents if path.is_file()), None):
        raise InputError(f"{blocked} is a file, and not a folder; choose another --out")
    profile, findings, picture = discovery.discover(game, **options)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, profile.text.encode())
    write_atomically(sheet, png(picture))
    data = {"profile": str(out), "sheet": str(sheet), "frames": profile.discovery_frames}
    data |= {"player": profile.player, "classes": list(findings.notes)}
    data |= {"macros": list(profile.macros), "doubts": findings.doubts}
    text = [f"In {profile.discovery_frames:,} frames of {profile.game}:"]
    text += [f"  {cls}: {note}" for cls, note in findings.notes.items()]
    text += [f"Macros: {', '.join(profile.macros)}", "Unsure:"]
    text += [f"  {doubt}" for doubt in findings.doubts]
    text += [f"Look at {sheet}, correct {out}, and then: oomdp train {shlex.quote(str(out))}"]
    return data, "\n".join(text)


def experiment(name: str, **options: Any) -> Result:
    from oomdp_lab.experiments import run_experiment
    from oomdp_lab.experiments.summary import as_text

    try:
        with seed_progress() as progress:
            summary = run_experiment(name, progress=progress, **options)
    except KeyboardInterrupt:
        print("Interrupted. Finished seeds are kept; the same command goes on.", file=sys.stderr)
        raise
    for failure in summary["failed"]:
        print("{agent}, seed {seed}, failed: {error}".format(**failure), file=sys.stderr)
    return summary, f"{as_text(summary)}\nThe table and the plot are in {summary['out']}"


def _train(run: Run) -> Result:
    """Train an open run with a progress bar, and summarise how it went."""
    try:
        with training_progress(run) as onlooker:
            training.continue_run(run, [onlooker])
    except KeyboardInterrupt:
        print(
            f"Interrupted. {run.folder} has {run.frames:,} frames; add --resume to go on.",
            file=sys.stderr,
        )
        raise
    data = totals(run.episodes) | {"run": str(run.folder), "solved": run.solved}
    data["discovery_frames"] = run.frames - sum(episode.frames for episode in run.episodes)
    data["frames"] = run.frames
    episodes = counted(len(run.episodes), "episode")
    spent = f"{data['frames']:,} frames, {data['actions']:,} actions and {episodes}"
    if data["discovery_frames"]:
        spent += f" ({data['discovery_frames']:,} of the frames went on discovery)"
    if run.settings.game in WORLDS:
        spent = f"{run.frames:,} steps in {episodes}"
    if run.solved:
        text = f"Learned the crossing in {spent}."
    elif run.settings.task == "first-screen":
        text = f"The crossing is not learned after {spent}; --resume with more --frames to go on."
    elif run.settings.task == "explore":
        output = shlex.quote(f"{run.checked.domain.player}.y")
        command = f"oomdp abstract {shlex.quote(str(run.folder))} --output {output}"
        text = f"Explored for {spent}. To see what matters: {command}"
    else:
        text = f"Trained for {spent}. "
        if returns := whole_returns(run.episodes, run.game):
            text += f"Best return: {number(max(returns))}."
        else:
            text += "No episode was played to its end."
    if warning := run.checked.warning:
        data["warning"], text = warning, f"Stopped after {spent}."
        print(warning, file=sys.stderr)
    text += f"\nThe run is in {run.folder}"
    if (run.folder / "report.html").exists():
        text += "; open report.html there"
    return data, text


def _describe(episode: Episode, small_world: bool = False) -> str:
    text = f"return {number(episode.score)} in "
    if small_world:
        return text + f"{episode.actions:,} steps"
    text += f"{episode.frames:,} frames and {episode.actions:,} actions"
    if episode.screen:
        text += f", ending on screen {episode.screen}"
    return text

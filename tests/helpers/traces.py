"""Golden traces: a hash of each observation, action and fitted rulebook of some fixed runs.

A change to the first few hundred ticks sends training another way, so only exact equality is
cheap evidence that a change of the code has changed no behaviour.

    python tests/helpers/traces.py record                 # after a change of behaviour
    python tests/helpers/traces.py check pitfall boxing   # all of them, if none is named
    python tests/helpers/traces.py record --frames 40000 --folder build/traces
"""

import argparse
import json
import sys
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from oomdp_lab import play, train

FOLDER = Path(__file__).parents[1] / "fixtures" / "traces"
_RULEBOOK_EVERY_ACTIONS = 25


class Scenario(NamedTuple):
    """A training run, or with `frozen` the play of a shipped model or a stored run."""

    game: str
    frames: int
    sticky: float = 0.0
    frozen: bool = False
    config: tuple[tuple[str, object], ...] = ()


SCENARIOS = {
    "pitfall": Scenario("pitfall", 16_000),
    "pitfall-sticky": Scenario("pitfall", 8_000, sticky=0.25),
    "montezuma": Scenario("montezuma_revenge", 12_000),
    "breakout": Scenario("breakout", 12_000),
    "freeway": Scenario("freeway", 10_000),
    "ms-pacman": Scenario("ms_pacman", 12_000),
    "seaquest": Scenario("seaquest", 16_000),
    "boxing": Scenario("boxing", 16_000),
    "pong-values": Scenario("pong", 12_000, config=(("policy", "values"),)),
    "breakout-turns": Scenario(
        "breakout", 12_000, config=(("selector.opening_ticks", 300), ("selector.turn_ticks", 100))
    ),
    "skiing": Scenario("skiing", 10_000),
    "boxing-play": Scenario(str(FOLDER.parent / "028dc81" / "advantages"), 2_000, frozen=True),
    "pitfall-play": Scenario("pitfall", 6_000, frozen=True),
    "pitfall-play-long": Scenario("pitfall", 36_000, frozen=True),
    "montezuma-play": Scenario("montezuma_revenge", 3_000, frozen=True),
}


class DiffersError(Exception):
    """A run has left its recorded trace."""


class _Tracer:
    """An onlooker that keeps a byte of hash for each action, and stops at a wrong one."""

    def __init__(self, expected):
        self.hashes, self._expected, self._ticks = bytearray(), expected, 0

    def __call__(self, moment):
        transition = moment.transition
        seen = [(t.state.objects, dict(t.state.meters), t.reward) for t in transition.ticks]
        parts = [transition.action, seen]
        if len(self.hashes) % _RULEBOOK_EVERY_ACTIONS == 0:
            parts.append(_plain(moment.agent.model.rulebook))
        self.hashes.append(zlib.crc32(repr(parts).encode()) & 0xFF)
        count = len(self.hashes)
        if self._expected is not None and self._expected[count - 1 : count] != self.hashes[-1:]:
            raise DiffersError(f"differs from tick {self._ticks}, at action {count - 1}")
        self._ticks += len(transition.ticks)


def _plain(rulebook):
    """A rulebook as it is stored, with every number a float, so that 0 and 0.0 are alike."""
    text = msgspec.json.encode(rulebook, enc_hook=np.generic.item, order="sorted")
    return json.loads(text, parse_int=float, parse_float=lambda number: float(number) + 0.0)


def trace(name, frames=None, expected=None, seed=0, **options):
    """The hashes of a scenario's actions. Raises DiffersError at the first not `expected`."""
    scenario, tracer = SCENARIOS[name], _Tracer(expected)
    options |= {"frames": frames or scenario.frames, "sticky": scenario.sticky, "seed": seed}
    options["config"] = dict(scenario.config) | options.get("config", {})
    if scenario.frozen:
        play(scenario.game, noops=30, onlookers=[tracer], **options)
    else:
        with tempfile.TemporaryDirectory() as folder:
            train(scenario.game, out=Path(folder) / "run", onlookers=[tracer], **options)
    if expected is not None and len(expected) > len(tracer.hashes):
        raise DiffersError(f"ends early, after {len(tracer.hashes)} actions")
    return bytes(tracer.hashes)


def recorded(name, folder=FOLDER):
    return (folder / f"{name}.bin").read_bytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["record", "check"])
    parser.add_argument("names", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--frames", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, default=FOLDER)
    given, failed = parser.parse_args(), False
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.names:
        expected = recorded(name, given.folder) if given.job == "check" else None
        try:
            hashes = trace(name, given.frames, expected, given.seed)
        except DiffersError as error:
            print(f"{name}: {error}", flush=True)
            failed = True
            continue
        if given.job == "record":
            (given.folder / f"{name}.bin").write_bytes(hashes)
        print(f"{name}: {given.job}ed {len(hashes):,} actions", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()

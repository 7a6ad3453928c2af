"""A run's latest transitions, tick by tick: JSON Lines in gzip, after a line with the format."""

import gzip
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec

from oomdp import Domain, InputError, Obj, State, Tick, Transition
from oomdp.core.transition import Vector
from oomdp_lab.runs.checkpoints import checkpoint_file
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.runs.files import Versioned
from oomdp_lab.runs.run import TRANSITIONS_FILE, Run

FORMAT = 1
MAX_TRANSITIONS, MAX_TEXT = 20_000, 64 << 20
# Lines are compressed once, a block at a time, and dropped a block at a time. A checkpoint then
# only has to join the blocks, which gzip reads as one stream.
_BLOCKS = 80


class _Line(msgspec.Struct, array_like=True):
    episode: int
    objects: tuple[Obj, ...]
    action: int
    ticks: list[tuple[tuple[Obj, ...], float, bool, Vector]]
    ended: bool
    truncated: bool
    whole: bool


class Recorder:
    """An onlooker that adds to what a run has recorded, and forgets the oldest past the bounds."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._blocks: deque[tuple[bytes, int, int]] = deque()
        self._open: list[bytes] = []
        self._open_size = self._count = self._size = 0
        for line in _read(run):
            self._add(line)

    def __call__(self, moment: Moment) -> None:
        state, action, ticks, *flags = moment.transition
        plain = [(t.state.objects, float(t.reward), t.died, t.crossed) for t in ticks]
        self._add(_Line(len(self._run.episodes), state.objects, action, plain, *map(bool, flags)))

    def to_bytes(self) -> bytes:
        """Return the content of the recording's file."""
        header = _compressed([msgspec.json.encode(Versioned(FORMAT)) + b"\n"])
        parts = [header, *(block for block, _, _ in self._blocks), _compressed(self._open)]
        return b"".join(parts)

    def _add(self, line: _Line) -> None:
        text = msgspec.json.encode(line) + b"\n"
        self._open.append(text)
        self._count, self._size = self._count + 1, self._size + len(text)
        self._open_size += len(text)
        if len(self._open) >= MAX_TRANSITIONS // _BLOCKS or self._open_size >= MAX_TEXT // _BLOCKS:
            self._blocks.append((_compressed(self._open), len(self._open), self._open_size))
            self._open, self._open_size = [], 0
        while self._count > MAX_TRANSITIONS or self._size > MAX_TEXT:
            _, count, size = self._blocks.popleft()
            self._count, self._size = self._count - count, self._size - size


def recorded(run: Run) -> list[Transition]:
    """The transitions that a run has kept, oldest first."""
    known: dict[Obj, Obj] = {}

    def state(objects: tuple[Obj, ...]) -> State:
        # Most objects stay as they are, and one copy of each takes a tenth of the memory.
        return State(tuple([known.setdefault(o, o) for o in objects]))

    transitions = []
    for line in _read(run):
        ticks = tuple(Tick(state(objects), *rest) for objects, *rest in line.ticks)  # type: ignore[arg-type]
        flags = line.ended, line.truncated, line.whole
        transitions.append(Transition(state(line.objects), line.action, ticks, *flags))
    return transitions


def _read(run: Run) -> Iterator[_Line]:
    path = checkpoint_file(run.folder, TRANSITIONS_FILE)
    if not path.exists():
        return
    try:
        with gzip.open(path) as file:
            found = msgspec.json.decode(file.readline(1_000), type=Versioned).format
            if found <= FORMAT:
                lines = _lines(file, run.checked.domain)
                yield from (line for line in lines if line.episode < len(run.episodes))
                return
    except (OSError, EOFError, zlib.error, ValueError, msgspec.DecodeError) as error:
        raise _damaged(path, error) from None
    raise InputError(f"{path} has format {found}, from a newer version; upgrade oomdp-atari")


def _lines(file: gzip.GzipFile, domain: Domain) -> Iterator[_Line]:
    decoder, left = msgspec.json.Decoder(_Line), MAX_TEXT
    needs = {
        cls: {a.name for a in domain.attributes if a.cls == cls} - {"x", "y"}
        for cls in domain.classes
    }
    while text := file.readline(left + 1):
        if (left := left - len(text)) < 0:
            raise ValueError(f"it holds over {MAX_TEXT >> 20} MiB")
        line = decoder.decode(text)
        if not line.ticks or not 0 <= line.action < domain.action_count:
            raise ValueError("it holds an action that is not this game's")
        for o in chain(line.objects, *(tick[0] for tick in line.ticks)):
            if o.cls not in needs or not needs[o.cls].issubset(name for name, _ in o.attrs):
                raise ValueError("it holds an object that is not this game's")
        yield line


def _compressed(lines: list[bytes]) -> bytes:
    return gzip.compress(b"".join(lines), 6, mtime=0)


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}); restore it, or remove it to record afresh")

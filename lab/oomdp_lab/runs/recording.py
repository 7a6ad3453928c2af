"""A run's latest transitions, stored as gzipped JSON Lines after a line with the format."""

import gzip
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from oomdp import Domain, InputError, Obj, State, Tick, Transition
from oomdp.core.transition import Vector
from oomdp_lab.runs.checkpoints import checkpoint_file
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.runs.files import Versioned
from oomdp_lab.runs.run import TRANSITIONS_FILE, Run

FORMAT = 1
MAX_TRANSITIONS = 20_000
MAX_TEXT = 64 << 20  # bytes before compression
# Lines are compressed once, a block at a time, and dropped a block at a time. A checkpoint then
# only has to join the blocks, which gzip reads as one stream.
_BLOCKS = 80


class _Line(msgspec.Struct, array_like=True):
    """One transition. Each tick has its objects, reward, loss of a life, and screen crossing."""

    episode: int
    objects: tuple[Obj, ...]
    action: int
    ticks: list[tuple[tuple[Obj, ...], float, bool, Vector]]
    ended: bool
    truncated: bool
    whole: bool


class _Block(NamedTuple):
    """Compressed lines, with their number and their size in bytes before compression."""

    data: bytes
    lines: int
    size: int


class Recorder:
    """An onlooker that appends to a run's recording, and drops the oldest lines past the limits."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.clear()
        for line in _read(run):
            self._add(line)

    def clear(self) -> None:
        """Drop every transition. The file changes at the next checkpoint."""
        self._blocks: deque[_Block] = deque()
        self._pending: list[bytes] = []  # lines that are not yet in a block
        self._pending_size = 0
        self._total_lines = 0
        self._total_size = 0

    def __call__(self, moment: Moment) -> None:
        transition = moment.transition
        line = _Line(
            episode=len(self._run.episodes),
            objects=transition.state.objects,
            action=transition.action,
            ticks=[(t.state.objects, float(t.reward), t.died, t.crossed) for t in transition.ticks],
            ended=bool(transition.ended),
            truncated=bool(transition.truncated),
            whole=bool(transition.whole),
        )
        self._add(line)

    def to_bytes(self) -> bytes:
        """Return the content of the recording's file."""
        header = _compressed([msgspec.json.encode(Versioned(FORMAT)) + b"\n"])
        blocks = [block.data for block in self._blocks]
        return b"".join([header, *blocks, _compressed(self._pending)])

    def _add(self, line: _Line) -> None:
        text = msgspec.json.encode(line) + b"\n"
        self._pending.append(text)
        self._pending_size += len(text)
        self._total_lines += 1
        self._total_size += len(text)
        lines, size = len(self._pending), self._pending_size
        if lines >= MAX_TRANSITIONS // _BLOCKS or size >= MAX_TEXT // _BLOCKS:
            self._blocks.append(_Block(_compressed(self._pending), lines, size))
            self._pending, self._pending_size = [], 0
        while self._total_lines > MAX_TRANSITIONS or self._total_size > MAX_TEXT:
            oldest = self._blocks.popleft()
            self._total_lines -= oldest.lines
            self._total_size -= oldest.size


def recorded(run: Run) -> list[Transition]:
    """Return the transitions that a run has recorded, oldest first."""
    known: dict[Obj, Obj] = {}

    def state(objects: tuple[Obj, ...]) -> State:
        # Most objects do not change between ticks, so sharing them takes a tenth of the memory.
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
                # Release 0.1 could be killed with lines of an episode that it had not saved.
                yield from (line for line in lines if line.episode < len(run.episodes))
                return
    except (OSError, EOFError, zlib.error, ValueError, msgspec.DecodeError) as error:
        raise _damaged(path, error) from None
    raise InputError(f"{path} has format {found}, from a newer version; upgrade oomdp-atari")


def _lines(file: gzip.GzipFile, domain: Domain) -> Iterator[_Line]:
    """Decode each line, and raise ValueError for one that does not fit `domain`."""
    decoder, bytes_left = msgspec.json.Decoder(_Line), MAX_TEXT
    required_attributes = {
        cls: {a.name for a in domain.attributes if a.cls == cls} - {"x", "y"}
        for cls in domain.classes
    }
    while text := file.readline(bytes_left + 1):
        if (bytes_left := bytes_left - len(text)) < 0:
            raise ValueError(f"it holds over {MAX_TEXT >> 20} MiB")
        line = decoder.decode(text)
        if not line.ticks or not 0 <= line.action < domain.action_count:
            raise ValueError("it holds an action that is not this game's")
        for o in chain(line.objects, *(tick[0] for tick in line.ticks)):
            if o.cls not in required_attributes or not required_attributes[o.cls].issubset(
                name for name, _ in o.attrs
            ):
                raise ValueError("it holds an object that is not this game's")
        yield line


def _compressed(lines: list[bytes]) -> bytes:
    return gzip.compress(b"".join(lines), 1, mtime=0)


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}); restore it, or remove it to record afresh")

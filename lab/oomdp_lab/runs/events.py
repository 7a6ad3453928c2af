"""A run's file of TensorBoard events, if that package is installed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

AddScalars = Callable[[int, Mapping[str, float]], None]
"""Writes some named numbers for one step."""


@contextmanager
def open_events(path: Path) -> Iterator[AddScalars]:
    """Start the file afresh. Events have no clock time, so the same seed gives the same bytes."""
    try:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter
    except ImportError:
        yield lambda step, scalars: None
        return
    # TensorBoard's own writer has a thread, which prints a traceback if the disk is full.
    with path.open("wb", buffering=0) as file:
        records = RecordWriter(file)
        records.write(Event(file_version="brain.Event:2").SerializeToString())

        def add(step: int, scalars: Mapping[str, float]) -> None:
            event = Event(step=step)
            for tag, value in scalars.items():
                event.summary.value.add(tag=tag, simple_value=value)
            records.write(event.SerializeToString())

        yield add

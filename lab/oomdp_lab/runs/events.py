"""A run's file of TensorBoard events, if that package is installed."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

EVENTS_FOLDER = "tensorboard"
AddScalars = Callable[[int, Mapping[str, float]], None]
"""Writes some named numbers for one step."""


@contextmanager
def open_events(run_folder: Path) -> Iterator[AddScalars]:
    """Start the run's events afresh, in place of any that it has."""
    try:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter
    except ImportError:
        yield lambda step, scalars: None
        return
    folder = run_folder / EVENTS_FOLDER
    folder.mkdir(exist_ok=True)
    for earlier in folder.glob("events.out.tfevents.*.oomdp"):
        earlier.unlink()
    # TensorBoard's own writer has a thread, which prints a traceback if the disk is full.
    with (folder / f"events.out.tfevents.{time.time_ns()}.oomdp").open("wb", buffering=0) as file:
        records = RecordWriter(file)
        records.write(
            Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString()
        )

        def add(step: int, scalars: Mapping[str, float]) -> None:
            event = Event(wall_time=time.time(), step=step)
            for tag, value in scalars.items():
                event.summary.value.add(tag=tag, simple_value=value)
            records.write(event.SerializeToString())

        yield add

"""Writing play to a video file."""

import errno
import os
import tempfile
from pathlib import Path
from types import TracebackType
from typing import Self

import cv2

from oomdp import InputError
from oomdp_lab.runs.files import write_atomically
from oomdp_perception.overlay import Image
from oomdp_roms.streams import no_stderr

_CODECS = {".webm": "VP80", ".mp4": "mp4v"}


class Video:
    """Streams frames to disk. The file appears under its name, whole, when the block ends.

    If the block fails or is interrupted, what was shown is kept only where it replaces nothing.
    """

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in _CODECS or path.is_dir():
            raise InputError(f"--video {path} must name a file that ends in .webm or .mp4")
        if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
            raise InputError(
                f"--video {path}: {path.parent} is not a folder that can be written to"
            )
        self._path, self._fps, self._shown = path, fps, 0
        # OpenCV reads patterns and URLs into a file's name, so it gets a plain one.
        self._folder = tempfile.TemporaryDirectory()
        self._draft = Path(self._folder.name, f"video{path.suffix.lower()}")
        self._writer: cv2.VideoWriter | None = None

    def show(self, image: Image) -> None:
        with no_stderr():
            if self._writer is None:
                self._writer = self._open(image)
            self._writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        self._shown += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with self._folder:
            if self._writer is None:
                return
            with no_stderr():
                self._writer.release()
                whole = self._is_whole()
            if whole and not (error and self._path.exists()):
                write_atomically(self._path, self._draft)
            elif not error:
                raise self._no_room()

    def _open(self, image: Image) -> cv2.VideoWriter:
        """A writer for frames of this image's size."""
        codec = _CODECS[self._draft.suffix]
        fourcc = cv2.VideoWriter.fourcc(*codec)
        writer = cv2.VideoWriter(self._draft, fourcc, self._fps, image.shape[1::-1])
        if writer.isOpened():
            return writer
        # OpenCV gives no reason, so a plain write tells a full folder from a missing encoder.
        try:
            self._draft.write_bytes(image.tobytes())
        except OSError:
            raise self._no_room() from None
        other = next(suffix for suffix in _CODECS if suffix != self._draft.suffix)
        fix = f"try {other}, or install opencv-python-headless from PyPI"
        raise InputError(f"--video {self._path}: this OpenCV has no {codec} encoder; {fix}")

    def _no_room(self) -> OSError:
        cause = f"could not be written whole in the temporary folder {tempfile.gettempdir()}"
        return OSError(errno.ENOSPC, f"{cause}; make room there, or set TMPDIR", str(self._path))

    def _is_whole(self) -> bool:
        """OpenCV does not report a failed write, so the frames are counted, without decoding."""
        reader = cv2.VideoCapture(self._draft, cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
        count = sum(iter(reader.grab, False))
        reader.release()
        return count == self._shown

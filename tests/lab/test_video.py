"""Why a video could not be written."""

import numpy as np
import pytest

from oomdp_lab.views import video


def test_a_missing_encoder_is_named_as_the_cause(oomdp, monkeypatch):
    monkeypatch.setitem(video._CODECS, ".webm", "ZZZZ")
    oomdp("train", "taxi", "--frames", 50, "--out", "run")
    oomdp("play", "run", "--video", "play.webm").refused("no ZZZZ encoder", ".mp4")


def test_frames_that_did_not_reach_the_disk_blame_the_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(video.Video, "_is_whole", lambda self: False)
    with (
        pytest.raises(OSError, match=r"temporary folder .* set TMPDIR"),
        video.Video(tmp_path / "play.mp4", 15) as sink,
    ):
        sink.show(np.zeros((32, 32, 3), np.uint8))

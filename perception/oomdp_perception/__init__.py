"""Frames to tracked objects."""

from oomdp_perception.appearance import Appearance, ClassSpec, Screen
from oomdp_perception.detection import Detection
from oomdp_perception.detector import Detector
from oomdp_perception.observer import Observer
from oomdp_perception.screenshots.images import read_frame
from oomdp_perception.tracking.tracker import Scene, Tracker

__all__ = [
    "Appearance",
    "ClassSpec",
    "Detection",
    "Detector",
    "Observer",
    "Scene",
    "Screen",
    "Tracker",
    "read_frame",
]

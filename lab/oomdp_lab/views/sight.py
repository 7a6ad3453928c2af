"""The states that a profile yields for recorded frames, and their description as text."""

from collections import Counter
from collections.abc import Sequence

from oomdp import State
from oomdp.core.tables import table
from oomdp_lab.views.pictures import Frame
from oomdp_perception import Detector, Observer
from oomdp_perception.inspection import Inspection
from oomdp_roms import Profile


class SeenFrames:
    """Runs an `Observer` through the frames in order, lazily, and keeps each state."""

    def __init__(self, frames: Sequence[Frame], profile: Profile) -> None:
        self._frames, self._profile, self._states = frames, profile, list[State]()
        self._observer = Observer(profile.appearance, profile.player)
        self._detector = Detector(profile.appearance)

    def state(self, number: int) -> State:
        for frame in self._frames[len(self._states) : number + 1]:
            if frame.opening or frame.alone:
                self._observer.reset()
            if frame.opening:
                self._observe(frame.opening)
            self._states.append(self._observe(frame))
        return self._states[number]

    def inspection(self, number: int) -> Inspection:
        rgb = self._frames[number].rgb
        return Inspection(rgb, self._profile.appearance, detector=self._detector)

    def _observe(self, frame: Frame) -> State:
        frames = frame.latest(self._observer.frames_needed)
        return self._observer.look(frames, self._profile.tick, frame.stick).state


def differences(recorded: State, seen: State) -> list[str]:
    """Count by class the objects that only one of the states has, ignoring their ids."""
    then, now = (Counter(o._replace(id=0) for o in s.objects) for s in (recorded, seen))
    return [
        f"{sign}{count} {cls}"
        for sign, objects in (("+", now - then), ("-", then - now))
        for cls, count in Counter(o.cls for o in objects.elements()).items()
    ]


def objects_table(state: State, first: str) -> str:
    """Return an HTML table of the objects and their velocities, with the class `first` on top."""
    rows = [
        (
            *o[:6],
            "{:+.2f}, {:+.2f}".format(*state.velocities.get((o.cls, o.id), (0, 0))),
            ", ".join(f"{name} = {value}" for name, value in o.attrs),
        )
        for o in sorted(state.objects, key=lambda o: o.cls != first)
    ]
    return table(("class", "id", "x", "y", "w", "h", "pixels a frame", "attributes"), rows)

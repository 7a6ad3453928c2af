"""Starting Pitfall on a screen of a benchmark's choosing, through RAM. The agent is not told."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/helpers"))

from oomdp_roms import AtariEnv
from oomdp_roms.console import Emulator
from pitfall_truth import ROOMS, goto_room


class _StagedEmulator(Emulator):
    start = (0, 9, False)

    def reset(self, seed):
        super().reset(seed)
        screen, x, underground = self.start
        goto_room(self.ale, ROOMS[screen], x, underground)


class StagedEnv(AtariEnv):
    def __init__(self, **options):
        super().__init__("pitfall", **options)
        self.console = _StagedEmulator("pitfall", sticky=options.get("sticky", 0.0))

    def at(self, screen, x=9, underground=False):
        """This env, with its episodes now starting at RAM column `x` of `screen`."""
        self.console.start = screen, x, underground
        return self

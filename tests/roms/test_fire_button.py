"""Discovery's experiment with the fire button, on the real emulator."""

import pytest

from oomdp_roms import discover
from oomdp_roms.console import Emulator
from oomdp_roms.fire_button import try_fire


class CountingEmulator(Emulator):
    steps = 0

    def step(self, joystick):
        self.steps += 1
        return super().step(joystick)


@pytest.mark.parametrize(
    ("game", "is_missed"), [("ice_hockey", True), ("demon_attack", False), ("freeway", False)]
)
def test_a_game_that_reads_the_button_seldom_is_found_and_every_frame_is_counted(game, is_missed):
    console = CountingEmulator(game)
    found = try_fire(console, [frozenset()] * 30)
    assert found == (is_missed, console.steps)


def test_such_a_game_gets_macros_that_hold_the_button():
    profile = discover("enduro", frames=600).profile
    assert [(hold.press, hold.frames) for hold in profile.macros["LeftFire"]] == [("left+fire", 4)]
    assert "HoldFire" not in profile.macros and profile.discovery_frames == 600

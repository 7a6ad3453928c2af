"""Platformers other than Pitfall, on the real emulator."""

import pytest

from oomdp.core.errors import InputWarning
from oomdp_lab import train, why
from oomdp_lab.explaining import as_text
from oomdp_roms import load_profile


@pytest.mark.slow
def test_it_climbs_onto_a_slope_and_learns_where_barrels_go(tmp_path):
    run = train("donkey_kong", frames=20_000, out=tmp_path / "run")
    book = run.model.rulebook
    assert {193, 171, 170} <= {floor.y for floor in book.floors if floor.holds}
    assert [trail.cls for trail in book.trails] == ["barrel"] and run.model.lack is None


@pytest.mark.slow
def test_a_bat_that_takes_no_life_is_found_to_send_the_player_back(tmp_path):
    run = train("pitfall2", frames=12_000, out=tmp_path / "run")
    book = run.model.rulebook
    assert book.gravity.setbacks and not any(episode.deaths for episode in run.episodes)
    assert any(rule.kills and rule.of in ("bat", "condor") for rule in book.rules)
    assert any(line.startswith("a setback: harry is sent back") for line in run.model.rules())


@pytest.mark.slow
def test_training_and_why_say_that_no_floor_has_been_found(tmp_path):
    # With no step to either side, nothing shows that the player is on a floor and under control.
    lines = load_profile("pitfall2").text.splitlines()
    kept = [line for line in lines if not line.startswith(("Right =", "Left =", "JumpRight ="))]
    profile = tmp_path / "no-walking.toml"
    profile.write_text(
        "\n".join(kept).replace('"left+fire"', '"fire"').replace('"left"', '"nothing"')
    )
    with pytest.warns(InputWarning, match="no floor found: the player's feet were on . different"):
        run = train(profile, frames=8_000, out=tmp_path / "run")
    assert "with no floor found" in as_text(why(run, 400))

"""Cartridges, profiles and the Gymnasium env of objects. Importing this registers the envs."""

import gymnasium

from oomdp.core import batches  # noqa: F401
from oomdp_roms.cartridge import all_games
from oomdp_roms.discovery import discover
from oomdp_roms.env import AtariEnv
from oomdp_roms.profile import Profile, load_profile, parse_profile

__all__ = ["AtariEnv", "Profile", "discover", "load_profile", "parse_profile"]

for _game in all_games():
    _name = _game.title().replace("_", "")
    if f"ALE/{_name}-v5" in gymnasium.registry:  # ALE leaves out those for several players
        gymnasium.register(f"oomdp/{_name}-v0", "oomdp_roms:AtariEnv", kwargs={"game": _game})

"""The settings of the default agent. A `Config` is passed to whatever needs it."""

from oomdp.config.fields import Section
from oomdp.config.platformer import AStarConfig, PlatformerConfig, RoutesConfig


class Config(Section, frozen=True, kw_only=True):
    """Every setting, by section. `Config()` has the defaults."""

    platformer: PlatformerConfig = PlatformerConfig()
    astar: AStarConfig = AStarConfig()
    routes: RoutesConfig = RoutesConfig()

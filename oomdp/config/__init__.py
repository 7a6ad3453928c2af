"""The settings of the default agent. A `Config` is passed to whatever needs it."""

from typing import Annotated, Literal

import msgspec

from oomdp.config.beam import BeamConfig
from oomdp.config.fields import TRAINING_ONLY, Section
from oomdp.config.model import ModelConfig, MotionConfig, SteeredConfig
from oomdp.config.platformer import AStarConfig, PlatformerConfig, RoutesConfig
from oomdp.config.values import SelectorConfig, ValuePolicyConfig, ValuesConfig


class Config(Section, frozen=True, kw_only=True):
    """Every setting of the default agent, by section. `Config()` has the defaults."""

    policy: Annotated[
        Literal["auto", "search", "values"],
        msgspec.Meta(description="What plays: the search, the values, or whichever does better."),
    ] = "auto"
    model: Annotated[ModelConfig, TRAINING_ONLY] = ModelConfig()
    motion: Annotated[MotionConfig, TRAINING_ONLY] = MotionConfig()
    steered: Annotated[SteeredConfig, TRAINING_ONLY] = SteeredConfig()
    beam: BeamConfig = BeamConfig()
    platformer: PlatformerConfig = PlatformerConfig()
    astar: AStarConfig = AStarConfig()
    routes: RoutesConfig = RoutesConfig()
    values: Annotated[ValuesConfig, TRAINING_ONLY] = ValuesConfig()
    value_policy: ValuePolicyConfig = ValuePolicyConfig()
    selector: Annotated[SelectorConfig, TRAINING_ONLY] = SelectorConfig()

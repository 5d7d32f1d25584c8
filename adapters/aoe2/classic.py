"""The settings of HD, UserPatch and The Conquerors recordings."""

from .settings import Settings
from .world import World


def read_classic(header: bytes, world: World) -> Settings:
    return Settings({})

"""Finding a world by its name."""

from importlib.metadata import EntryPoint, entry_points

import gymnasium

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.facts import Facts
from omnijarvis.worlds.world import World, WorldSpec

GROUP = "omnijarvis.worlds"
BUILT_IN = {
    "crafter": "omnijarvis.worlds.crafter:world",
    "minecraft": "omnijarvis.worlds.minecraft.worlds:minecraft",
    "minerl": "omnijarvis.worlds.minecraft.worlds:minerl",
    "minestudio": "omnijarvis.worlds.minecraft.worlds:minestudio",
}


def known_worlds() -> dict[str, str]:
    """Each built-in or installed world's name, and the `module:factory` that makes it."""
    return {point.name: point.value for point in entry_points(group=GROUP)} | BUILT_IN


def load_world(name: str) -> World:
    known = known_worlds()
    if name not in known:
        raise UserError(f"Unknown world {name!r}. Choose one of: {', '.join(sorted(known))}.")
    world: World = EntryPoint(name, known[name], GROUP).load()()
    return world


def make_world(name: str) -> gymnasium.Env:
    """A new environment of the named world."""
    return load_world(name).need("make")()


def world_of(spec: WorldSpec) -> World:
    """The world that a dataset or agent names, or a bare one if it is not installed.

    A stored name is never imported as a module: files must not choose what code runs.
    """
    return load_world(spec.name) if spec.name in known_worlds() else World(spec)


def facts_of(spec: WorldSpec) -> Facts:
    return world_of(spec).facts or Facts(recipes=())

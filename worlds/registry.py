"""Finding a world by its name."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import gymnasium

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.facts import Facts
from omnijarvis.worlds.gym_env import Framed
from omnijarvis.worlds.gym_world import describe, gym_world
from omnijarvis.worlds.world import World, WorldSpec

GROUP = "omnijarvis.worlds"
BUILT_IN = {
    "crafter": "omnijarvis.worlds.crafter:world",
    "minecraft": "omnijarvis.worlds.minecraft.worlds:minecraft",
    "minerl": "omnijarvis.worlds.minecraft.worlds:minerl",
    "minetest": "omnijarvis.worlds.minetest:world",
    "minestudio": "omnijarvis.worlds.minecraft.worlds:minestudio",
}

_outside: dict[str, World] = {}  # those that the user has named in this process, by their games


def known_worlds() -> dict[str, str]:
    """Each built-in or installed world's name, and the `module:factory` that makes it."""
    return {point.name: point.value for point in entry_points(group=GROUP)} | BUILT_IN


def load_world(name: str) -> World:
    """A world's name, `module:factory` or `file.py:factory`, as the user gave it.

    This imports code, so a name that was read from a file goes through `world_of` instead.
    """
    if name in BUILT_IN:
        built_in: World = _factory(BUILT_IN[name])()
        return built_in
    known = known_worlds()
    if name not in known and ":" not in name:
        raise UserError(
            f"Unknown world {name!r}. Give module:factory or one of: {', '.join(sorted(known))}."
        )
    try:
        world = _adopt(_factory(known.get(name) or _importable(name)), name)
    except UserError:
        raise
    except Exception as error:  # the user's own code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if "importlib" not in f.filename and f.filename != __file__]
        where = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
        raise UserError(
            f"The world {name!r} cannot be loaded: {type(error).__name__}: {error}{where}.\n"
            "Name a function with no arguments, in an installed module or one in this folder."
        ) from error
    _outside[world.spec.name] = world
    return world


def make_world(name: str) -> gymnasium.Env:
    """A new environment of the named world."""
    world = load_world(name)
    env = world.need("make")()
    env.world_spec = world.spec
    return env


def spec_of(world: str | World | WorldSpec | gymnasium.Env) -> WorldSpec:
    """The description of a world, whichever way the user has it at hand."""
    if isinstance(world, WorldSpec):
        return world
    if isinstance(world, str | World):
        return (load_world(world) if isinstance(world, str) else world).spec
    try:
        return world.get_wrapper_attr("world_spec")
    except AttributeError:
        return describe(Framed(world))


def world_of(spec: WorldSpec) -> World:
    """The world that a dataset or agent names, or a bare one if it is not installed or loaded.

    A stored name is never imported as a module: files must not choose what code runs.
    """
    if spec.name in known_worlds():
        return load_world(spec.name)
    return _outside.get(spec.name) or World(spec)


def facts_of(spec: WorldSpec) -> Facts:
    return world_of(spec).facts or Facts(recipes=())


def _importable(target: str) -> str:
    """Put the module's folder on the path, which spawned workers inherit."""
    module, _, attribute = target.rpartition(":")
    folder, file = Path.cwd(), Path(module).expanduser()
    if file.suffix == ".py":
        if not file.is_file():
            raise UserError(f"There is no file {file}. Check the world's path.")
        module, folder = file.stem, file.parent.resolve()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that nothing there can stand in for a library
    return f"{module}:{attribute}"


def _factory(target: str) -> Any:
    module, _, attribute = (part.strip() for part in target.rpartition(":"))
    loaded = import_module(module)
    try:
        return reduce(getattr, attribute.split("."), loaded)
    except AttributeError:
        raise UserError(f"{loaded} has no {attribute!r}. Check the name after the colon.") from None


def _adopt(factory: Callable[[], Any], name: str) -> World:
    made = factory()
    if isinstance(made, gymnasium.Env):
        first = [made]  # it has been made, so let it be the one that is examined
        return gym_world(lambda: first.pop() if first else factory())
    if not isinstance(made, World):
        raise UserError(
            f"{name} returned {type(made).__name__}. Return a Gymnasium environment or a World."
        )
    if (make := made.make) is None:
        return made
    return replace(made, make=lambda: env if isinstance(env := make(), Framed) else Framed(env))

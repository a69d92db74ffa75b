"""An open OmniJARVIS: behaviour tokens, a multimodal LM and a policy decoder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omnijarvis.configs.errors import UserError as UserError
    from omnijarvis.configs.settings import load_settings as load_settings
    from omnijarvis.data_pipeline.store import open_dataset as open_dataset
    from omnijarvis.data_pipeline.writer import DatasetWriter as DatasetWriter
    from omnijarvis.pipeline import run_pipeline as run_pipeline
    from omnijarvis.rollout.agent import Agent as Agent
    from omnijarvis.rollout.export import export_agent as export_agent
    from omnijarvis.worlds.facts import Facts as Facts
    from omnijarvis.worlds.facts import Phrase as Phrase
    from omnijarvis.worlds.facts import Recipe as Recipe
    from omnijarvis.worlds.gym_actions import GymActions as GymActions
    from omnijarvis.worlds.gym_world import gym_world as gym_world
    from omnijarvis.worlds.registry import make_world as make_world
    from omnijarvis.worlds.tasks import Objective as Objective
    from omnijarvis.worlds.tasks import Task as Task
    from omnijarvis.worlds.teacher import Goal as Goal
    from omnijarvis.worlds.world import World as World
    from omnijarvis.worlds.world import WorldSpec as WorldSpec

# Each is imported when first used, so that `--help` need not wait for torch.
_HOMES = {
    "Agent": "rollout.agent",
    "DatasetWriter": "data_pipeline.writer",
    "Facts": "worlds.facts",
    "Goal": "worlds.teacher",
    "GymActions": "worlds.gym_actions",
    "Objective": "worlds.tasks",
    "Phrase": "worlds.facts",
    "Recipe": "worlds.facts",
    "Task": "worlds.tasks",
    "UserError": "configs.errors",
    "World": "worlds.world",
    "WorldSpec": "worlds.world",
    "export_agent": "rollout.export",
    "gym_world": "worlds.gym_world",
    "load_settings": "configs.settings",
    "make_world": "worlds.registry",
    "open_dataset": "data_pipeline.store",
    "run_pipeline": "pipeline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""An open OmniJARVIS: behaviour tokens, a multimodal LM and a policy decoder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omnijarvis.configs.errors import UserError as UserError
    from omnijarvis.data_pipeline.store import open_dataset as open_dataset
    from omnijarvis.data_pipeline.writer import DatasetWriter as DatasetWriter
    from omnijarvis.rollout.agent import Agent as Agent
    from omnijarvis.worlds.registry import make_world as make_world

# Each is imported when first used, so that `--help` need not wait for torch.
_HOMES = {
    "Agent": "rollout.agent",
    "DatasetWriter": "data_pipeline.writer",
    "UserError": "configs.errors",
    "make_world": "worlds.registry",
    "open_dataset": "data_pipeline.store",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

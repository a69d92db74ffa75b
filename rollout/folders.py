"""Finding an agent's folder."""

import re
from os import PathLike
from pathlib import Path

from omnijarvis.configs.errors import UserError

SHIPPED = Path(__file__).parent / "agents"


def shipped_agents() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/agent.json"))


def find_agent(name: str | PathLike[str]) -> Path:
    """A shipped name, a folder or a Hub id, in that order."""
    if name in shipped_agents():
        return SHIPPED / name
    if Path(name).is_dir():
        return Path(name)
    unknown = (
        f"There is no agent {str(name)!r}. Give a folder, a Hub id or one of: "
        f"{', '.join(shipped_agents())}."
    )
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise UserError(unknown)
    if Path(name).parent.is_dir():  # a mistyped folder, whose name is nobody else's business
        raise UserError(unknown)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.md"]))
    except (OSError, ValueError) as error:
        raise UserError(f"{unknown} The Hub gave {type(error).__name__}.") from None

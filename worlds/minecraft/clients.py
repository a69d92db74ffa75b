"""Where the Minecraft clients are installed, and what is missing before they can play."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from omnijarvis.configs.errors import UserError

CLIENTS = ("minerl", "minestudio")
ENGINE = Path("engine/build/libs/mcprec-6.13.jar")


def _home(client: str) -> Path:
    return Path(sys.prefix, "clients", client)


def minestudio_folder() -> Path:
    """The folder that holds MineStudio's build of the game."""
    return Path(os.environ.get("MINESTUDIO_DIR") or _home("minestudio") / "game").absolute()


def client_python(client: str) -> Path:
    """The interpreter that has this client, with or without its game."""
    variable = f"OMNIJARVIS_{client.upper()}_PYTHON"
    cure = f"Run launch/minecraft.sh {client}, or set {variable} to an interpreter that has it."
    # Not resolved: an environment's interpreter is a link that leads out of it.
    python = Path(os.environ.get(variable) or _home(client) / "bin" / "python").absolute()
    probe = f"import importlib.metadata as m; print(m.version({client!r}))"
    try:
        version = subprocess.check_output(
            [python, "-I", "-c", probe], stderr=subprocess.DEVNULL, text=True, timeout=60
        ).strip()
    except (OSError, subprocess.SubprocessError):
        raise UserError(f"The {client} client is not installed for {python}. {cure}") from None
    if version.startswith("0."):
        raise UserError(
            f"{python} has {client} {version}, from before the keyboard and mouse interface "
            f"of version 1. {cure}"
        )
    return python


def playable_python(client: str) -> Path:
    """The client's interpreter, once all that its game needs is found to be there."""
    python = client_python(client)
    # Without its engine, MineStudio would ask a question that nobody sees.
    if client == "minestudio" and not (minestudio_folder() / ENGINE).is_file():
        raise UserError(
            f"MineStudio's game is not in {minestudio_folder()}. "
            "Run launch/minecraft.sh minestudio, or set MINESTUDIO_DIR to where it is."
        )
    if not shutil.which("java"):
        raise UserError("Minecraft needs Java 8. Install it: apt-get install openjdk-8-jdk")
    if sys.platform == "linux":
        if client == "minestudio" and not shutil.which("xvfb-run"):
            raise UserError("MineStudio needs xvfb-run. Install it: apt-get install xvfb xauth")
        if client == "minerl" and not os.environ.get("DISPLAY"):
            raise UserError("MineRL needs a display. Put `xvfb-run -a` before the command.")
    return python


def client_problem(client: str) -> str | None:
    """Why this client cannot play, with the cure; None if it can."""
    try:
        playable_python(client)
    except UserError as error:
        return str(error)
    return None

"""Where Minetest is installed, and what is missing before it can play."""

import shutil
import sys
from pathlib import Path

from omnijarvis.configs.errors import UserError

PACKAGES = "minetest minetest-data xvfb libgl1-mesa-dri libglx-mesa0 gcc libc6-dev"
BINARY = Path("/usr/games/minetest")
MODS = Path("/usr/share/games/minetest/games/minetest_game/mods")


def require_installed() -> None:
    if sys.platform != "linux":
        raise UserError("The minetest world needs Linux. Use a Debian 12 container or WSL.")
    found = {"minetest": BINARY.exists(), "its game": MODS.exists()}
    found |= {program: bool(shutil.which(program)) for program in ("Xvfb", "cc")}
    if missing := [name for name in found if not found[name]]:
        raise UserError(
            f"The minetest world lacks {', '.join(missing)}. On Debian 12, run: "
            f"apt-get install --no-install-recommends {PACKAGES}"
        )

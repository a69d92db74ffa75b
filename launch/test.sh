#!/usr/bin/env bash
# Install into .venv, then check lint, format, types, import layers, the wheel and the tests.
# Arguments go to pytest. Only the first run needs the network.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/_venv.sh"

use_venv dev,deepspeed
cd "$root"
launch/minecraft.sh minestudio --no-game
if [[ $EUID == 0 ]] && command -v apt-get >/dev/null; then  # without it, its tests are skipped
    launch/minetest.sh
fi

ruff check .
ruff format --check .
mypy
lint-imports
launch/check_wheel.sh
python -m pytest "$@"

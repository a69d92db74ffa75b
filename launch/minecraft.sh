#!/usr/bin/env bash
# Set up a Minecraft client in an environment of its own, under .venv/clients/.
#
#   launch/minecraft.sh minestudio             the client and its game (to play: Java 8, xvfb-run)
#   launch/minecraft.sh minestudio --no-game   the client alone, for tests and benchmarks
#   launch/minecraft.sh minerl                 MineRL 1.0, which builds the game (JDK 8, git)
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/_venv.sh"
cd "$root"

case "$*" in
    minestudio | "minestudio --no-game" | minerl) client=$1 ;;
    *) sed -n '2,6s/^# \{0,1\}//p' launch/minecraft.sh >&2; exit 2 ;;
esac
if [ "$client" = minerl ] && [[ "$(javac -version 2>&1)" != *"javac 1.8"* ]]; then
    echo "MineRL builds the game with JDK 8. Install it and put its javac first on PATH." >&2
    exit 1
fi

use_venv
home=${OMNIJARVIS_ENV:-$venv}/clients/$client
python="$home/bin/python"
install() { "$python" -m pip install --quiet --no-compile "$@" >&2; }

# The stamp is written last, so an interrupted or outdated installation is done again.
wanted=$(sed -n '/^\[dependency-groups\]/,/^$/p' pyproject.toml)
if [ "$(cat "$home/installed" 2>/dev/null)" != "$wanted" ]; then
    echo "Installing the $client client in $home" >&2
    python -m venv "$home"
    install 'pip>=25.1'  # the first to read dependency groups
    if [ "$client" = minestudio ]; then
        install --no-warn-conflicts --group minestudio-peers
        install --no-deps --group minestudio
    else
        install --group minerl
    fi
    echo "$wanted" > "$home/installed"
fi

if [ "$*" = minestudio ]; then
    MINESTUDIO_DIR="${MINESTUDIO_DIR:-$home/game}" "$python" -c \
        'from minestudio.simulator.entry import check_engine; check_engine(skip_confirmation=True)'
fi

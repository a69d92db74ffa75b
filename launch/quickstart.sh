#!/usr/bin/env bash
# Install into .venv and have the shipped agent make a stone pickaxe.
# Arguments go to `omnijarvis play`, such as --seed 3. Only the first run needs the network.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/_venv.sh"

use_venv
mkdir -p "$root/runs"
number=1
while [[ -e $root/runs/quickstart-$number.mp4 ]]; do number=$((number + 1)); done
exec python -m omnijarvis play "make a stone pickaxe" --video "$root/runs/quickstart-$number.mp4" "$@"

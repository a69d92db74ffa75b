#!/usr/bin/env bash
# Measure omnijarvis beside its peers: launch/bench.sh [NAME…] [--json]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/_venv.sh"

use_venv dev
cd "$root"
launch/minecraft.sh minestudio --no-game
exec python -m benchmarks "$@"

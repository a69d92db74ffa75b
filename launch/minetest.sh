#!/usr/bin/env bash
# Install Minetest and a screen for it to draw on, from Debian 12's packages. Run it as root.
set -euo pipefail
packages=(minetest minetest-data xvfb libgl1-mesa-dri libglx-mesa0 gcc libc6-dev)

if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u) != installed ]]; then
    apt-get update --quiet=2
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --no-install-recommends "${packages[@]}"
fi

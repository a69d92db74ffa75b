#!/usr/bin/env bash
# Build the wheel and run it outside the checkout. The list of packages and package data is kept by
# hand, and an editable install would hide a gap in it.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/_venv.sh"

use_venv dev
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Built from a copy, because leftovers of earlier builds in the checkout would get into the wheel.
mkdir "$work/source"
(cd "$root" && tar -cf - pyproject.toml README.md LICENSE omnijarvis \
    $(find omnijarvis -maxdepth 1 -type l -exec basename {} \;)) | tar -xf - -C "$work/source"
cd "$work"
python -m build --wheel --no-isolation --outdir . source >build.log 2>&1 || { cat build.log; exit 1; }
python -m pip install --quiet --disable-pip-version-check --no-deps --no-index --no-compile \
    --target site ./*.whl
diff --recursive --brief --exclude __pycache__ --exclude '*.sh' --exclude '*.sbatch' \
    source/omnijarvis site/omnijarvis

export PYTHONPATH=$work/site
python -c 'import omnijarvis, os; assert os.path.samefile(omnijarvis.__path__[0], "site/omnijarvis")'
python site/bin/omnijarvis play "collect wood" --steps 5
echo "The wheel is complete, and plays."

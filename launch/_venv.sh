# Sourced by the scripts beside it. `use_venv [EXTRAS]` makes .venv, installs and puts it on PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

use_venv() {
    local extras=${1:-} bin=$venv/bin wanted stamp
    if [[ -n ${OMNIJARVIS_ENV:-} ]]; then  # an environment that the user manages: install nothing
        export PATH="$OMNIJARVIS_ENV/bin:$PATH"
        return
    fi
    case $OSTYPE in msys* | cygwin*) bin=$venv/Scripts ;; esac
    if ! "$bin/python" -c "" 2>/dev/null || ! compgen -G "$bin/pip*" >/dev/null; then
        if ! "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "error: Python 3.11 or later is needed. Name one with PYTHON=/path/to/python." >&2
            exit 1
        fi
        "${PYTHON:-python3}" -m venv "$venv"
    fi
    export PATH="$bin:$PATH"

    # A stamp for each set of extras says what was installed, so a second run needs no network.
    wanted=$({ echo "$root"; cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum)
    for stamp in "$venv"/installed-*"$extras"*; do
        if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then return; fi
    done
    echo "Installing into $venv" >&2
    (cd "$root" && python -m pip install --quiet --disable-pip-version-check \
        --constraint constraints.txt --editable ".${extras:+[$extras]}" >&2)
    echo "$wanted" >"$venv/installed-$extras"
}

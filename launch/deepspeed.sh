#!/usr/bin/env bash
# Train a stage under DeepSpeed's launcher, on every GPU, or on CPU ranks where there is none.
#
#   launch/deepspeed.sh [launcher flags] tokenizer|vla PRESET --data DATASET… --out DIR [key=value…]
#
# Launcher flags are those of `deepspeed --help`, such as --num_accelerators 2 or --hostfile FILE.
# The rest goes to `omnijarvis train`. train.deepspeed=zero2 (the default), zero3, offload or a
# JSON file says how to shard.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/_venv.sh"

usage() { sed -n '2,8s/^# \{0,1\}//p' "${BASH_SOURCE[0]}"; }

launcher=(deepspeed --log_level warning --no_local_rank --module)
while [[ ${1:-} != tokenizer && ${1:-} != vla ]]; do
    case ${1:-} in
        -h | --help) usage; exit 0 ;;
        "") { echo "error: name the stage, tokenizer or vla."; usage; } >&2; exit 2 ;;
    esac
    launcher+=("$1")
    shift
done

use_venv deepspeed
if ! command -v nvidia-smi >/dev/null && ! command -v rocm-smi >/dev/null; then
    export DS_ACCELERATOR=${DS_ACCELERATOR:-cpu}
fi

"${launcher[@]}" omnijarvis train "$@" &
runner=$!
# The runner would die of a signal and leave the ranks training. Its child passes one on to them.
trap 'kill -TERM $(pgrep -P "$runner") 2>/dev/null || kill -TERM "$runner"; stopped=1' TERM INT
status=0
wait "$runner" || status=$?
while kill -0 "$runner" 2>/dev/null; do wait "$runner" || true; done
exit $((status ? status : ${stopped:-0}))

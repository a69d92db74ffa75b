#!/usr/bin/env bash
# Train on a Slurm cluster. From the checkout, on a file system that every node sees:
#
#   sbatch launch/slurm.sbatch vla paper --data DATASET --out DIR train.deepspeed=zero3
#
# Submit the same line again to go on after the time limit.
#SBATCH --job-name=omnijarvis
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=48
#SBATCH --time=24:00:00
#SBATCH --signal=TERM@180
#SBATCH --requeue
set -euo pipefail
source launch/_venv.sh
use_venv deepspeed

first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
srun --kill-on-bad-exit torchrun \
    --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node gpu \
    --rdzv-backend c10d --rdzv-id "$SLURM_JOB_ID" --rdzv-endpoint "$first_node:29500" \
    -m omnijarvis train "$@" --resume

#!/bin/bash
# One shard for each task of a Slurm job array:
#
#   sbatch --array=0-7 slurm-run.sh MODEL IMAGES SHARDS [FLAG...]
#
# To run only some shards again, say how many there are in all:
#
#   SHARD_COUNT=8 sbatch --array=2,5 slurm-run.sh MODEL IMAGES SHARDS [FLAG...]
#
#SBATCH --job-name=sconce
#SBATCH --output=sconce-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
set -u

model=${1:?give the model} images=${2:?give the folder of images} shards=${3:?give a folder for the shards}
shift 3
index=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=0-N}
count=${SHARD_COUNT:-$((SLURM_ARRAY_TASK_MAX + 1))}

# With --resume, a task that was preempted or ran out of time goes on where it was.
"${SCONCE:-sconce}" run "$model" "$images" --shard "$index/$count" --out "$shards/$index" --resume --isolate "$@"
status=$?

# 1 means that some files were bad. They have their rows, and the shard is complete.
exit $((status == 1 ? 0 : status))

#!/bin/bash
# One shard of an inventory for each task of a job array. slurm-submit.sh submits it.
#   sbatch --array=1-4 slurm-array.sbatch RUNS PLAN --inventory FILE [FLAGS OF dutprof run]
# RUNS must be on a file system that all nodes share, since a task may resume on another node.
#SBATCH --job-name=dutprof
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
runs=$1
shift
most_requeues=${MOST_REQUEUES:-3}
shard=$SLURM_ARRAY_TASK_ID
# Not SLURM_ARRAY_TASK_COUNT, so that one shard can be submitted again by itself.
shards=${SHARDS:-$SLURM_ARRAY_TASK_MAX}

# When Slurm ends the task, stay until dutprof has cleaned up.
trap : TERM
dutprof run "$@" --shard "$shard/$shards" --run-dir "$runs/shard-$shard"
status=$?

# 75 is a temporary failure, and 137 a kill, as by the kernel when memory is short.
if [[ $status = 75 || $status = 137 ]] && ((${SLURM_RESTART_COUNT:-0} < most_requeues)); then
    echo "dutprof ended with $status; requeueing shard $shard"
    # The plain job id of an array's last task would name the whole array.
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$shard"
fi
exit $status

#!/bin/bash
# Submits slurm-array.sbatch, and a job that merges the reports into RUNS/report once it has ended.
#   slurm-submit.sh SHARDS RUNS PLAN --inventory FILE [FLAGS OF dutprof run]
# sbatch takes the partition, the account and the time limit from SBATCH_PARTITION and its like.
set -euo pipefail
if [[ $# -lt 3 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 SHARDS RUNS PLAN --inventory FILE [FLAGS OF dutprof run]" >&2
    exit 2
fi
export SHARDS=$1
runs=$2
shift 2

# A mistake should show now, not when the queue gets to it. A device that the plan is not for is
# no reason to stop, so only a dry run with nothing to show counts.
[ -n "$(dutprof run "$@" --dry-run)" ] || exit 2

mkdir -p "$runs"
array=$(sbatch --parsable --array="1-$SHARDS" --output="$runs/shard-%a.log" \
    "$(dirname "$0")/slurm-array.sbatch" "$runs" "$@")
array=${array%%;*}

merge=$(
    sbatch --parsable --job-name=dutprof-report --dependency="afterany:$array" \
        --output="$runs/report.log" /dev/stdin "$runs" <<'END'
#!/bin/sh
exec dutprof report "$1"/shard-*/ -o "$1/report"
END
)
echo "The shards are job $array. Job ${merge%%;*} will write $runs/report/report.html."

# shellcheck shell=sh
# Counts once, for $2 seconds, with the events $3 (controllers), $4 (system) and $5 (tasks), for
# every task or for the process ids that follow. Prints perf's logs, each after a line that names
# it. $1 is a folder to make and remove.
scratch=$1 seconds=$2 unc=$3 system=$4 task=$5
shift 5
mkdir -m 700 "$scratch" && cd "$scratch" || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 143' TERM HUP PIPE
export LC_ALL=C
# shellcheck disable=SC3045  # dash, bash and BusyBox have it
ulimit -n 1048576 2>/dev/null

count() {
    log=$1.log
    shift
    tries=0
    until perf stat -o "$log" "$@" -- sleep "$seconds" 2>"$log.err"; do
        # perf fails to start if any thread exits while it lists them.
        [ $((tries += 1)) -lt 30 ] && grep -q -E 'CPUs map|finding threads' "$log.err" &&
            continue
        cat "$log.err" >>failed
        return
    done
}

count unc -a -e "$unc" &
count system -a -e "$system" &
[ $# != 0 ] || count task -a --per-thread -e "$task" &
for pid; do count "$pid" -p "$pid" -e "$task" & done
wait
[ ! -e failed ] || { cat failed >&2 && exit 1; }
for log in *.log; do
    printf '# dutprof remarks: %s\n' "${log%.log}"
    cat "$log"
done

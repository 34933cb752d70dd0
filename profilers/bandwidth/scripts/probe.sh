# shellcheck shell=sh
# Prints one fact a line. $1 is the sysfs folder and $2 the folder for files, each "" by default.
# The other arguments are process ids.
sysfs=${1:-${SYSFS_PATH:-/sys}} wanted_folder=$2
shift 2

# As perf spells a CPU, from the first one's entry.
while IFS=: read -r key value && [ -n "$key" ]; do
    value=${value# }
    case $key in
    vendor_id*) vendor=$value ;;
    'cpu family'*) family=$value ;;
    'model name'*) ;;
    model*) model=$value ;;
    stepping*) stepping=$value ;;
    'CPU implementer'*) implementer=$value ;;
    'CPU part'*) part=$value ;;
    flags*) case "$value " in *' hypervisor '*) echo virtual yes ;; esac ;;
    esac
done </proc/cpuinfo
if [ -n "$part" ]; then
    printf 'cpu 0x00000000%02x0f%03x0\n' "$implementer" "$part"
elif [ -n "$family" ]; then
    printf 'cpu %s-%d-%X-%X\n' "$vendor" "$family" "$model" "$stepping" 2>/dev/null
fi

# perf will start in another folder.
case $sysfs in /*) echo "sysfs $sysfs" ;; *) echo "sysfs $PWD/$sysfs" ;; esac
command -v perf >/dev/null && echo perf yes

for pmu in "$sysfs"/bus/event_source/devices/*; do
    [ -e "$pmu/type" ] || continue
    cpus=
    [ ! -e "$pmu/cpumask" ] || read -r cpus <"$pmu/cpumask"
    printf 'pmu %s %s' "${pmu##*/}" "${cpus:-0}"
    for alias in "$pmu"/events/*; do printf ' %s' "${alias##*/}"; done
    echo
done

case $wanted_folder in "" | /*) ;; *) wanted_folder=$PWD/$wanted_folder ;; esac
for folder in "$wanted_folder" "$TMPDIR" /var/tmp /tmp; do
    [ -z "$folder" ] || { [ -d "$folder" ] && [ -w "$folder" ] && echo "folder $folder" && break; }
    [ -z "$wanted_folder" ] || break
done

for pid; do [ ! -d "/proc/$pid" ] || echo "alive $pid"; done
set -- /proc/[0-9]*/task/[0-9]*
echo "threads $#"
# shellcheck disable=SC3045  # dash, bash and BusyBox have both
ulimit -n 1048576 2>/dev/null || echo "files $(ulimit -Hn)"

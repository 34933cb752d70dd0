# shellcheck shell=sh
# Runs one job and outlives the connection. Descriptor 9 is the job's `alive` FIFO, whose end of
# file tells waiters that the status is final; descriptor 8 brings requests to end the job.
job=$1 limit=$2 grace=$3 cap=$4 spare_children=$5 guarded=$6 guard_size=$7 epilogue=$8
shift 8

nap() {
    sleep 0.05 2>/dev/null || sleep 1
}

now() {
    read -r uptime _ </proc/uptime
}

# In place, so that it works on a full disk.
note() {
    echo "$2" 1<>"$job/$1"
}

end_group() {
    until read -r group _ <"$job/pid"; do nap; done
    kill -TERM "-$group" || return 0
    now
    deadline=$((${uptime%.*} + grace + 1))
    while kill -0 "-$group"; do
        now
        [ "${uptime%.*}" -lt "$deadline" ] || { kill -KILL "-$group" && nap; return; }
        nap
    done
}

(
    exec 9>&-
    read -r reason <&8
    note reason "$reason"
    end_group
) &
(
    exec 9>&-
    sleep "$limit" || sleep $((${limit%.*} + 1))
    echo timeout >&8
) &
[ -z "$guarded" ] || (
    exec 9>&-
    until [ -n "$(find "$guarded" -size "+${guard_size}c")" ]; do sleep 1; done
    echo size >&8
) &

# The first cat stops at the cap or on a full disk; tail keeps the end and lets the job run on.
output=$job/log
[ "$cap" = 0 ] || {
    output=$job/pipe
    (
        exec 9>&-
        trap '' XFSZ
        (ulimit -f $((cap / 512)) && exec cat >>"$job/log")
        exec tail -c 65536 >"$job/end"
    ) <"$output" &
    capper=$!
}

# In the foreground, since & would make the job ignore SIGINT and SIGQUIT.
now
started=$uptime
# shellcheck disable=SC2016  # for the inner shell
setsid sh -c 'read -r stat </proc/$$/stat; start=$(set -- ${stat##*) }; echo "${20}")
    echo "$$ $start" 1<>"$0/pid"; exec >>"$1" 2>&1; shift; exec "$@"' \
    "$job" "$output" "$@" 8>&- 9>&-
code=$?
now
ended=$uptime
read -r reason <"$job/reason"
if [ "$spare_children" = no ] || [ -n "$reason" ]; then end_group; fi

# A child that left the group may hold the pipe open.
[ "$cap" = 0 ] || {
    trap : USR1
    (exec 9>&- && sleep 2 && kill -USR1 $$) &
    wait "$capper"
    [ ! -s "$job/end" ] || {
        printf '\n[dutprof: the log was cut here; its end follows]\n'
        cat "$job/end"
    } >>"$job/log"
}
note status "${reason:-exited} $code $started $ended"
exec 9>&-
[ -z "$epilogue" ] || note epilogue "$(eval "$epilogue")"
kill -KILL 0

# shellcheck shell=sh
# For each line of input, sends what is new in the files of the job in $1: the system's rows, from
# byte $2, to standard output, and the tasks', from byte $3, to standard error. A line may give how
# much of each file the host has, so that an endless measurement does not fill the disk.
exec 5>&2 2>/dev/null
cd "$1" && : >>system.rows && : >>tasks.rows || exit
exec 3<system.rows 4<tasks.rows
[ "$2" = 0 ] || dd bs=1 skip="$2" count=0 <&3
[ "$3" = 0 ] || dd bs=1 skip="$3" count=0 <&4

# Starts no program while there is nothing new, which would show in the figures.
send() {
    if IFS= read -r row; then printf '%s\n' "$row" && cat; else printf %s "$row"; fi
}

while read -r system_size tasks_size; do
    [ -e heard ] || : >heard
    send <&3
    send <&4 >&5
    [ -z "$system_size" ] || fallocate -p -l "$system_size" system.rows
    [ -z "$tasks_size" ] || fallocate -p -l "$tasks_size" tasks.rows
done
exit 0

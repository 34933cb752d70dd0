# shellcheck shell=sh
# Prints the journal of unit $1: after cursor $2 if there is one, else since the epoch time $3.
cursor=${2:-} since=${3:-$DUTPROF_SINCE}
set -- --no-pager --quiet --output=short-iso-precise "--unit=$1"
if [ -n "$cursor" ]; then
    set -- "$@" "--after-cursor=$cursor"
elif [ -n "$since" ]; then
    set -- "$@" "--since=@$since"
fi
exec journalctl "$@"

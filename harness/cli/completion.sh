# shellcheck shell=bash
# Completion for dutprof in bash. `dutprof completion` adds these tables:
#   _dutprof_flags     each command's flags
#   _dutprof_values    for "COMMAND FLAG", a placeholder such as DIR, or "one of" and the choices
#   _dutprof_wrappers  the commands whose flags end at the first other word
# shellcheck disable=SC2154

# Offers those of the other arguments that begin with the first.
_dutprof_offer() {
    local word
    for word in "${@:2}"; do
        [[ $word != "$1"* ]] || COMPREPLY+=("$word")
    done
    compopt +o default 2>/dev/null
}

_dutprof_offer_commands() {
    local current=$1 family=$2 name
    local -A next=()
    for name in "${!_dutprof_flags[@]}"; do
        [[ $name = "$family"* ]] || continue
        name=${name#"$family"}
        next[${name%% *}]=1
    done
    _dutprof_offer "$current" "${!next[@]}"
}

_dutprof_offer_devices() {
    local line name names=(local)
    if [[ -r ~/.ssh/config ]]; then
        while IFS=$' \t\r' read -ra line || ((${#line[@]})); do
            [[ ${line[0]-} = [Hh][Oo][Ss][Tt] ]] || continue
            for name in "${line[@]:1}"; do
                [[ -z $name || $name = *[^[:alnum:]._@-]* ]] || names+=("$name")
            done
        done <~/.ssh/config
    fi
    _dutprof_offer "$1" "${names[@]}"
}

# Whatever is not named here may be a file, which bash completes by itself.
_dutprof_offer_value() {
    local current=$1 flag=$2 kind=$3 choices
    case $flag:$kind in
    --device:* | -d:NAME) _dutprof_offer_devices "$current" ;;
    *:"one of "*)
        read -ra choices <<<"${kind#one of }"
        _dutprof_offer "$current" "${choices[@]}"
        ;;
    *:DIR) compopt +o default -o dirnames 2>/dev/null ;;
    *:N | *:TIME | *:SIZE | *:PERCENT | *:PID | *:K/N) _dutprof_offer "$current" ;;
    esac
}

_dutprof() {
    local IFS=$' \t\n' current=${COMP_WORDS[COMP_CWORD]} command='' flag='' last='' word flags
    COMPREPLY=()
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command || ! ${_dutprof_flags[$command]+known} ]]; then
            [[ $word = help ]] || command+=${command:+ }$word
        elif [[ $word = [=:@] ]]; then
            # bash splits words at these, so what follows still belongs to a value.
            flag=${flag:-${last:-value}}
        elif [[ $flag ]]; then
            last=$flag flag=
        elif [[ $word = -- || ($word != -* && ${_dutprof_wrappers[$command]-}) ]]; then
            return
        elif [[ ${_dutprof_values[$command $word]-} ]]; then
            flag=$word
        fi
    done

    if [[ -z $command && $current = -* ]]; then
        _dutprof_offer "$current" --help --version
    elif [[ -z $command || ! ${_dutprof_flags[$command]+known} ]]; then
        _dutprof_offer_commands "$current" "${command:+$command }"
    elif [[ $flag ]]; then
        _dutprof_offer_value "${current#=}" "$flag" "${_dutprof_values[$command $flag]-}"
    elif [[ $current = -* ]]; then
        read -ra flags <<<"${_dutprof_flags[$command]}"
        _dutprof_offer "$current" "${flags[@]}"
    fi
    return 0
}

complete -o default -F _dutprof dutprof

# shellcheck shell=bash
# Completes `dwell` from its own help, so that the two cannot differ. Where this offers nothing, bash offers files.

# The first word of each entry under this heading.
_dwell_entries() {
    sed -n "/^$1:\$/,/^\$/ s/^  \([^ ]\+\).*/\1/p"
}

_dwell() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} help choices='' index
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$("$program" --help | _dwell_entries Subcommands) --help --version" -- "$word")
        return
    fi
    for ((index = 2; index < COMP_CWORD; ++index)); do
        [[ $command == record && ${COMP_WORDS[index]} == -- ]] || continue
        ((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    done

    help=$("$program" "$command" --help 2>/dev/null) || return 0
    if [[ $word == -* ]]; then
        choices=$(_dwell_entries Options <<<"$help" | tr , '\n' | grep -e '^--')
    elif [[ $previous == --host ]]; then
        choices=$(awk 'tolower($1) == "host" { for (i = 2; i <= NF; ++i) if ($i ~ /^[[:alnum:]._-]+$/) print $i }' \
            ~/.ssh/config 2>/dev/null)
    elif [[ $previous == -p || $previous == --pid ]]; then
        choices=$(cd /proc && echo [0-9]*)
    elif [[ $previous == --* ]]; then
        choices=$(grep -F -e "$previous {" <<<"$help" | sed 's/[^{]*{//; s/}.*//; s/,/ /g')
    elif [[ $command == report && $COMP_CWORD == 3 ]]; then
        choices=$(_dwell_entries Tables <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _dwell dwell

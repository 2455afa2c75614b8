#!/bin/sh
# Stands first on PATH under the name of a program, and runs the real one so that its tests are reported.

name=${0##*/}
here=${0%/*}
hooks=${here%/*}/hooks

# A version manager's shim looks along PATH too, and must not find us again.
rest=:$PATH:
while case $rest in *":$here:"*) true ;; *) false ;; esac do
    rest=${rest%%":$here:"*}:${rest#*":$here:"}
done
rest=${rest#:}
PATH=${rest%:}

[ -n "$QUARTERDECK_REPORTS" ] || exec "$name" "$@"

# Not `tee`, which would wait for whatever a test left running.
record() {
    report=$QUARTERDECK_REPORTS/$$.$name
    unset QUARTERDECK_REPORTS
    ended="quarterdeck: ended with"
    (: >"$report") 2>/dev/null || exec "$name" "$@"
    {
        if [ -n "$keep_errors_apart" ]; then "$name" "$@"; else "$name" "$@" 2>&1; fi
        echo "$ended $?"
    } | {
        while IFS= read -r line; do
            printf '%s\n' "$line" >&3 2>/dev/null
            case $line in *"$ended "*)
                printf '%s' "${line%"$ended "*}"
                exit "${line##* }"
                ;;
            esac
            printf '%s\n' "$line"
        done 3>"$report"
        exit 1
    }
    exit
}

record_go() {
    [ "$1" = test ] || return
    shift
    case $1 in -C | --C | -C=* | --C=*) return ;; esac # it must stay the first flag
    case " $* " in *" -json "* | *" --json "*) keep_errors_apart=1 ;; esac
    record test -v "$@"
}

# Quiet output names no tests, and without --no-fail-fast one failure hides all the suites after it.
record_cargo() {
    stage=before
    for word; do
        shift
        case $stage:$word in
        *:-q | *:--quiet | after:--no-fail-fast) ;;
        before:test) stage=after && set -- "$@" test --no-fail-fast ;;
        before:[+-]* | after:*) set -- "$@" "$word" ;;
        *) return ;;
        esac
    done
    [ $stage = before ] || record "$@"
}

keep_errors_apart=
case $name in
go) record_go "$@" ;;
cargo) record_cargo "$@" ;;
node)
    case $NODE_OPTIONS in *"$hooks/preload.cjs"*) ;; *) export NODE_OPTIONS="--require \"$hooks/preload.cjs\" $NODE_OPTIONS" ;; esac
    ;;
*)
    case $PYTHONPATH in "$hooks"*) ;; *) export PYTHONPATH="$hooks${PYTHONPATH:+:$PYTHONPATH}" ;; esac
    ;;
esac
exec "$name" "$@"

# shellcheck shell=bash
# The bindings that `check --bindings` predicts, against those of LD_DEBUG=bindings.

# traced [VARIABLE=VALUE]... PROGRAM   Has the loader bind everything without running it, and prints the distinct
# bindings as `check` does. Those of ld.so and the vDSO are left out: they bind before there is a scope.
traced() {
    run env "${@:1:$#-1}" LD_DEBUG=bindings LD_BIND_NOW=1 LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 "${@: -1}"
    LC_ALL=C awk -v OFS='\t' '$2 == "binding" && $4 !~ /ld-linux|vdso/ {
        print $4, $7, substr($11, 2, length($11) - 2)
    }' "$STDERR" | LC_ALL=C sort -u
}

# binds_as_predicted [VARIABLE=VALUE]... PROGRAM   `check` also passes if, and only if, the loader finds everything.
binds_as_predicted() {
    local loads=true
    traced "$@" > real
    [ -s real ] || fail "nothing was traced in $*"
    if grep -q 'not found' "$STDOUT" || grep -q 'undefined symbol' "$STDERR"; then
        loads=false
    fi

    run env "${@:1:$#-1}" elfisolate check --bindings "${@: -1}"
    LC_ALL=C sort -u "$STDOUT" | diff real - || fail "other bindings are predicted for $*"
    if $loads; then
        [ "$STATUS" = 0 ] || fail "$* loads, but:" "$(< "$STDERR")"
    else
        [ "$STATUS" != 0 ] || fail "$* does not load, but passes"
    fi
}

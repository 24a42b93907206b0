#!/usr/bin/env bash
# Two large programs, and some 200 taken evenly from /usr/bin.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/bindings/_tracing.sh"
need gdb curl

binds_as_predicted "$(command -v gdb)"
binds_as_predicted "$(command -v curl)"

# A set-ID program would ignore the variables, and really run. So would a script, or one with another loader.
find /usr/bin -type f -perm -111 ! -perm /6000 -print0 | sort -z > candidates
{ xargs -0 readelf -l < candidates 2> /dev/null || true; } |
    awk '$1 == "File:" { file = $2 } /interpreter: \/lib64\/ld-linux-/ { print file }' > dynamic
mapfile -t programs < dynamic
[ ${#programs[@]} -ge 200 ] || fail "only ${#programs[@]} programs"
for ((n = 0; n < ${#programs[@]}; n += ${#programs[@]} / 200)); do
    binds_as_predicted "${programs[n]}"
done

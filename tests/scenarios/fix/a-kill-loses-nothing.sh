#!/usr/bin/env bash
# Whichever rename a kill comes before, in `fix` or in `undo`, `undo` gives the installed bytes back.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"
need strace

opener
llvm_package a 1 GLOBAL
llvm_package b 2 LOCAL
fix=(elfisolate fix --in-place site)
before=$(snapshot)
# A stage that was killed before it held anything is removed only once it is some seconds old.
without_stages() { snapshot | grep -vE '\.elfisolate-[[:alnum:]]{8}\b'; }

# killed_at N COMMAND...   Fails if the command has fewer renames.
killed_at() {
    run strace -f -o /dev/null -e trace=/^rename -e inject=/^rename:signal=KILL:when="$1" "${@:2}"
    [ "$STATUS" != 0 ]
}

for ((n = 1; ; n++)); do
    killed_at "$n" "${fix[@]}" || break
    run elfisolate undo site
    same "$before" "$(without_stages)"
done
[ "$n" -gt 4 ]

for ((n = 1; ; n++)); do
    killed_at "$n" elfisolate undo site || break
    run elfisolate undo site
    same "$before" "$(without_stages)"
    "${fix[@]}"
done
[ "$n" -gt 3 ]

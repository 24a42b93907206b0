#!/usr/bin/env bash
# Twelve libraries are edited, and each draws the same warning.
source "$(dirname "$0")/../prelude.sh"

for number in {10..21}; do giver "p/lib$number.so" "f$number" 1; done

exits 0 elfisolate hide --all p
same 'summary: 12 files edited, 12 symbols hidden, 1 warning' "$(tail -1 "$STDOUT")"
same 1 "$(count warning: "$STDERR")"
says 'p/lib10.so: no export is left' 'the same for p/lib11.so' 'and 7 more'

exits 0 elfisolate hide --all p --json -o again
json_is '.warnings | length' 12

exits 0 elfisolate hide --all p/lib10.so
lacks summary

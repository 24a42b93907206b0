#!/usr/bin/env bash
# Each entry of the chain in .hash is made to point at itself.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"

kinds libx.so 1 -Wl,--hash-style=sysv
table=$(peek libx.so $(($(section_header libx.so .hash) + 24)) 8)
buckets=$(peek libx.so "$table" 4)
symbols=$(peek libx.so $((table + 4)) 4)
for ((index = 0; index < symbols; index++)); do
    poke libx.so $((table + 4 * (2 + buckets + index))) 4 $index
done

refuses 2 timeout 20 elfisolate hide --all libx.so
says malformed loops

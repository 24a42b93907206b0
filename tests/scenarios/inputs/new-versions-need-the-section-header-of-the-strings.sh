#!/usr/bin/env bash
# The header of a new version table must name that of .dynstr, whatever .dynsym's says.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"

kinds libx.so 1
link=$(($(section_header libx.so .dynsym) + 40))
strings=$(peek libx.so $link 4)
poke libx.so $link 4 1024
exits 0 elfisolate add-version --prefix dep_ --node NODE libx.so -o out.so
same "$strings" "$(peek out.so $(($(section_header out.so .gnu.version_d) + 40)) 4)"

poke libx.so "$(section_header libx.so .dynstr)" 64 0
refuses 2 elfisolate add-version --prefix dep_ --node NODE libx.so
says '.dynstr does not agree'

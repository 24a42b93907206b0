#!/usr/bin/env bash
# A rewriter has left a PT_NOTE over .dynsym. No loader minds.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"

with_rival
kinds libx.so 1 -Wl,--build-id
note=64
while [ "$(peek libx.so $note 4)" != 4 ]; do note=$((note + 56)); done
symbols=$(peek libx.so $(($(section_header libx.so .dynsym) + 24)) 8)
poke libx.so $((note + 8)) 8 "$symbols"
poke libx.so $((note + 16)) 8 "$symbols"

# Within the table, and beyond its end.
for size in 48 480; do
    poke libx.so $((note + 32)) 8 $size
    lazy_and_eager -1 ./opener global=./librival.so local=./libx.so probe
    grow libx.so out.so
    works out.so
    same "$(readelf -lW libx.so | grep -m1 ' NOTE ')" "$(readelf -lW out.so | grep -m1 ' NOTE ')"
done

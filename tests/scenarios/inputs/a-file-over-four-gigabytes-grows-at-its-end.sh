#!/usr/bin/env bash
# .strtab is moved out to 5 GB, over a hole. The new segment comes after it, and the hole stays a hole.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"

opener
kinds libx.so 1
header=$(section_header libx.so .strtab)
far=$((5 << 30))
dd if=libx.so of=libx.so bs=1 conv=notrunc status=none \
    skip="$(peek libx.so $((header + 24)) 8)" count="$(peek libx.so $((header + 32)) 8)" seek=$far
poke libx.so $((header + 24)) 8 $far

elfisolate rename --prefix dep_ --version-node N libx.so
[ "$(du -k isolated | cut -f1)" -lt 1000 ]
exits 0 readelf -lW isolated/libx.so
says 'LOAD           0x140000'
prints 1 ./opener local=isolated/libx.so probe

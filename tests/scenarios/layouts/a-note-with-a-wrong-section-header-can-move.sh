#!/usr/bin/env bash
# The loader finds the build ID through PT_NOTE, and works whatever its section header says.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"

# field FILE OFFSET   Of the note's section header. sh_flags is at 8, sh_addr at 16 and sh_offset at 24.
field() { peek "$1" $(($(section_header "$1" .note.gnu.build-id) + $2)) 8; }
build_id() { readelf -n "$1" | grep 'Build ID'; }

with_rival
kinds libx.so 1 -Wl,--build-id
header=$(section_header libx.so .note.gnu.build-id)

cp libx.so misplaced.so
poke misplaced.so $((header + 16)) 8 $(($(field libx.so 16) - 2))
grow misplaced.so out.so
works out.so
differ "$(field libx.so 24)" "$(field out.so 24)"
same "$(field out.so 24)" "$(field out.so 16)"
same "$(build_id libx.so)" "$(build_id out.so)"

cp libx.so unloaded.so
poke unloaded.so $((header + 8)) 16 0
grow unloaded.so out.so
works out.so
same 0 "$(field out.so 16)"
same "$(build_id libx.so)" "$(build_id out.so)"

#!/usr/bin/env bash
# It has no GLOB_DAT relocation.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

is_supported riscv64-linux-gnu riscv64

# With a note that cannot move, the last segment grows, and PT_RISCV_ATTRIBUTES follows its section.
clib libnoted.so '__attribute__((section(".note.plugin"), aligned(4), used))
    static const struct { int name, size, type; char owner[4]; int value; } note = { 4, 4, 1, "own", 5 };
    int api(void) { return 7; }'
exits 0 elfisolate set-runpath --add /a/long/way/off libnoted.so -o noted/
same "$(loads libnoted.so)" "$(loads noted/libnoted.so)"
same "$(readelf -A libnoted.so)" "$(readelf -A noted/libnoted.so)"
lint libnoted.so noted/libnoted.so
lazy_and_eager 7 "${RUN[@]}" ./opener local=noted/libnoted.so api

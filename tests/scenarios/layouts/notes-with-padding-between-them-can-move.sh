#!/usr/bin/env bash
# Older linkers put notes that are aligned to 4 and to 8 under one PT_NOTE.
source "$(dirname "$0")/../prelude.sh"
need python3

cat > notes.s <<'S'
.section .note.four, "a", @note
.balign 4
.long 4, 4, 0x100, 0x554e47, 7
.section .note.eight, "a", @note
.balign 8
.long 4, 8, 0x101, 0x554e47, 8, 9
.section .note.GNU-stack, "", @progbits
S
echo 'SECTIONS { . = ALIGN(8); .note.four : { *(.note.four) } .note.eight : { *(.note.eight) } } INSERT BEFORE .gnu.hash;' > notes.ld
giver in.so f 1 notes.s -Wl,--build-id=none,-T,notes.ld
python3 - <<'PY'
import pathlib, struct
file = pathlib.Path("in.so")
data = bytearray(file.read_bytes())
first, last = (at for at in range(64, 64 + 56 * data[56], 56) if data[at : at + 4] == b"\4\0\0\0")
assert struct.unpack_from("<Q", data, last + 8)[0] - struct.unpack_from("<Q", data, first + 8)[0] == 24
struct.pack_into("<QQ", data, first + 32, 48, 48)
file.write_bytes(data)
PY

opener
elfisolate set-runpath --set /a/long/way/off in.so -o out.so
prints $(($(loads in.so) + 1)) loads out.so
same "$(readelf -n in.so)" "$(readelf -n out.so)"
prints 1 ./opener local=./out.so f

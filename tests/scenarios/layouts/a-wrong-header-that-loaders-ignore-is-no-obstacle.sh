#!/usr/bin/env bash
# Each file loads, though some tool has left one of its headers wrong.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/inputs/_bytes.sh"

opener
giver libx.so f 1 -Wl,-z,ibt,-z,shstk,--default-symver
long=/$(printf 'x%.0s' {1..300})

# is_edited OFFSET WIDTH VALUE [OFFSET WIDTH VALUE]...
is_edited() {
    cp libx.so odd.so
    while [ $# -gt 0 ]; do poke odd.so "$1" "$2" "$3" && shift 3; done
    prints 1 ./opener local=./odd.so f
    exits 0 elfisolate set-runpath --add "$long" --in-place odd.so
    lazy_and_eager 1 ./opener local=./odd.so f
    same "$long" "$(dynamic RUNPATH odd.so 2> /dev/null)"
}

# An older patchelf moves the note, and leaves PT_GNU_PROPERTY within the program headers.
property=64
while [ "$(peek libx.so $property 4)" != $((0x6474e553)) ]; do property=$((property + 56)); done
is_edited $((property + 8)) 8 120 $((property + 16)) 8 120
is_edited $((property + 8)) 8 $((1 << 20))

for name in .note.gnu.build-id .dynstr .dynsym .gnu.version_d .rela.dyn .comment .shstrtab; do
    header=$(section_header libx.so $name)
    is_edited $((header + 24)) 8 64
    is_edited $((header + 32)) 8 $((1 << 20))
done
# A note that is marked as code, and version definitions where there are none.
is_edited $(($(section_header libx.so .note.gnu.build-id) + 8)) 8 6
is_edited $(($(section_header libx.so .comment) + 4)) 4 0x6ffffffd

# The header of a table is put right, so that the result can be linked against and stripped.
is_edited $(($(section_header libx.so .dynstr) + 24)) 8 0
lint libx.so odd.so
strip odd.so
prints 1 ./opener local=./odd.so f

# patchelf may leave .dynamic past the end of its segment, in the same page.
clib libx.so 'int f(void) { return 1; }' -nostdlib -Wl,-z,norelro
load=64
while [ "$(peek libx.so $load 8)" != $((6 << 32 | 1)) ]; do load=$((load + 56)); done
is_edited $((load + 32)) 8 16 $((load + 40)) 8 16

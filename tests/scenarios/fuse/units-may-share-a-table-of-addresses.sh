#!/usr/bin/env bash
# Go writes one .debug_addr table, and each unit's base points into it.
source "$(dirname "$0")/../prelude.sh"
need llvm-dwarfdump

# unit FUNCTION BASE   DWARF 5, with a name, a base and the first address from there.
unit() { echo ".long 1f - 0f; 0: .short 5; .byte 1, 8; .long .Labbreviations; .byte 1; .asciz \"$1\"; .long .Ltable + $2; .byte 0; 1:"; }
cat > debug.s << END
.section .debug_abbrev
.Labbreviations: .byte 1, 0x11, 0, 0x03, 0x08, 0x73, 0x17, 0x11, 0x1b, 0, 0, 0
.section .debug_addr
.Ltable: .long 20; .short 5; .byte 8, 0; .quad f, g
.section .debug_info
$(unit f 8)
$(unit g 16)
.section .note.GNU-stack
END
clib libdep.so 'int f(void) { return 1; } int g(void) { return 2; }' debug.s
taker libuser.so 'f() + g()' libdep.so -Wl,-rpath,"$ORIGIN"

starts() { llvm-dwarfdump "$1" | sed -n 's/.*DW_AT_low_pc.*(0x\(.*\))/\1/p'; }
functions() { nm "$1" | awk '$3 == "f" || $3 == "g" { print $1 }'; }
same "$(functions libdep.so)" "$(starts libdep.so)"
exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
same 2 "$(starts out/libuser.so | count .)"
same "$(functions out/libuser.so)" "$(starts out/libuser.so)"

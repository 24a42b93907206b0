#!/usr/bin/env bash
# Debian 12 has no loader for it, so the result is held against a relink that hides the same symbols.
source "$(dirname "$0")/../prelude.sh"
fetch LLVM loongarch64
llvm() { LD_LIBRARY_PATH=$LLVM/usr/lib/x86_64-linux-gnu "$LLVM/usr/lib/llvm-19/bin/$1" "${@:2}"; }

llvm llvm-mc -triple loongarch64 -mattr=+d -filetype obj -o own.o <<'S'
.globl api, dep_function, dep_data
.type dep_function, @function
dep_function: ret
api: la.got $a0, dep_data
     bl %plt(dep_function)
     b %plt(outside)
.data
dep_data: .quad dep_function
S
llvm ld.lld -shared -soname libown.so -o libown.so own.o
llvm ld.lld -shared -soname libown.so -o relinked.so own.o --version-script <(echo '{ global: api; local: *; };')

elfisolate hide --prefix dep_ --runpath /a/long/way/off libown.so
same "$(exports relinked.so)" "$(exports isolated/libown.so)"
same /a/long/way/off "$(dynamic RUNPATH isolated/libown.so)"
lint libown.so isolated/libown.so
# Each relocation has its place, its type and its symbol's value.
relocations() { readelf -Wr "$1" | awk '/R_LARCH/ { print $1, $3, $4 }'; }
same 4 "$(relocations libown.so | wc -l)"
same "$(relocations libown.so)" "$(relocations isolated/libown.so)"

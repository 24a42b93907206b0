#!/usr/bin/env bash
# Debian's debug build of libstdc++, as a part.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_debug.sh"
fetch REAL cxx-debug

pair -g -O2
cp "$REAL"/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6.0.30 before/libreal.so
elfisolate patchelf --set-soname libreal.so before/libreal.so
cxxlib before/libdep.so -g -DSELF=dep -DID=2 "$T/fuse/debug.cpp" -Wl,--no-as-needed before/libreal.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --json --private 'libdep*' --private 'libreal*' --into 'libtop*' before -o after
cp "$STDOUT" report.json
rm after/lib{dep,real}.so

has_same_lines before/libreal.so after/libtop.so 499
has_same_lines before/libdep.so after/libtop.so 1
has_same_lines before/libtop.so after/libtop.so 1
# llvm-dwarfdump never ends on the input's entries: it loops at a call site within a lexical block.
same "$(dwarf_complaints --debug-line before/lib*)" "$(dwarf_complaints --debug-line after/libtop.so)"

# gdb_lines FILE SHIFT
gdb_lines() {
    seq $((0xb0000 + $2)) 4999 $((0x190000 + $2)) | sed 's/^/info line */' > commands
    gdb -batch -nx -x commands "$1" 2>&1 | grep -oE '^(Line [0-9]+ of "[^"]*"|No line)'
}
exits 0 gdb_lines before/libreal.so 0
says basic_string
prints "$(< "$STDOUT")" gdb_lines after/libtop.so "$(shift_of libreal.so)"

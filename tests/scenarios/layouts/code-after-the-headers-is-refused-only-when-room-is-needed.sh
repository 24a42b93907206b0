#!/usr/bin/env bash
# .init follows the program headers at once, and cannot move.
source "$(dirname "$0")/../prelude.sh"

opener
clib in.so 'int a(void) { return 5; } int b(void) { return a(); }' -Wl,--build-id=none -T "$T/layout/init-first.ld"

refuses 2 elfisolate set-soname --suffix longer in.so
says in.so 'no room' .init

elfisolate hide --match a in.so
prints 5 ./opener local=isolated/in.so b

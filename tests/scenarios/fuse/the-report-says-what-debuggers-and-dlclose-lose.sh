#!/usr/bin/env bash
source "$(dirname "$0")/../prelude.sh"

giver t/libdep.so f 7 -g
taker t/libuser.so 'f()' t/libdep.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --private libdep.so t -o plain
lacks gdb dlclose

giver t/libdep.so f 7 -g -Wl,-z,nodelete
objcopy --only-keep-debug t/libdep.so libdep.debug
objcopy --strip-debug --add-gnu-debuglink=libdep.debug t/libdep.so
touch t/libdep.so.dwp
exits 0 elfisolate fuse --private libdep.so t -o out
says 'the debug file of libdep.so' add-symbol-file libdep.so.dwp 'dlclose no longer unloads it'

#!/usr/bin/env bash
# Two inputs find the same library in two folders, and each uses another part of it.
source "$(dirname "$0")/../prelude.sh"

opener
clib a/libdep.so 'int f(void) { return 1; } int g(void) { return 2; }'
cp -r a b
taker a/libu.so 'f()' a/libdep.so -Wl,-rpath,"$ORIGIN"
taker b/libv.so 'g()' b/libdep.so -Wl,-rpath,"$ORIGIN"

elfisolate hide --private 'libdep*' a/libu.so b/libv.so
rm -r a b
lazy_and_eager '1 2' ./opener local=isolated/libu.so api local=isolated/libv.so api

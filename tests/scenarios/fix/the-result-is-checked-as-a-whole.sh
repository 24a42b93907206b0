#!/usr/bin/env bash
# A library that is found at last brings a fault of its own.
source "$(dirname "$0")/../prelude.sh"

opener
giver tree/lib/libgone.so.1 g 1
clib tree/lib/libdep.so.1 'int g(void); int f(void) { return g(); }' tree/lib/libgone.so.1
taker tree/libuser.so.1 'f()' tree/lib/libdep.so.1
cp -a tree whole
fails ./opener local=whole/libuser.so.1 api
exits 0 elfisolate fix --in-place whole/libuser.so.1 whole/lib/libdep.so.1
exits 0 elfisolate check whole/libuser.so.1
prints 1 ./opener local=whole/libuser.so.1 api

rm tree/lib/libgone.so.1
refuses 1 elfisolate fix --in-place tree/libuser.so.1
says 'its cures would leave a fault' libgone.so.1

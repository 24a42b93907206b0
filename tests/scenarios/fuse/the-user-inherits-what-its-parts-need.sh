#!/usr/bin/env bash
# Needs, version needs and search paths, with calls that nothing defines.
source "$(dirname "$0")/../prelude.sh"

opener
giver far/libfar.so g 7 -Wl,--version-script=<(echo 'FAR_1 { global: g; };')
clib deps/inner/libdep.so 'int g(void), never(void); int f(void) { return g(); } int rare(void) { return never(); }' \
    far/libfar.so -Wl,-rpath,"$ORIGIN/../../far"
taker libuser.so 'f()' deps/inner/libdep.so -Wl,-rpath,"$ORIGIN/deps/inner"
prints 7 ./opener local=./libuser.so api

exits 0 elfisolate fuse --private 'libdep*' libuser.so
no_warnings
rm -r deps
prints 7 ./opener local=isolated/libuser.so api
exits 0 readelf -V isolated/libuser.so
says libfar.so FAR_1

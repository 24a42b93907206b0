#!/usr/bin/env bash
# libu.so finds libdep.so through lib64, an absolute link. In the output it must find the edited one.
source "$(dirname "$0")/../prelude.sh"

opener
giver t/lib/libdep.so f 1
ln -s "$PWD/t/lib" t/lib64
taker t/mod/libu.so 'f()' t/lib/libdep.so -Wl,-rpath,"$ORIGIN/../lib64"

elfisolate hide --match f t
lazy_and_eager 1 ./opener local=isolated/t/mod/libu.so api

#!/usr/bin/env bash
# No search path leads to it, as in a build folder. With --in-place it stays as it is.
source "$(dirname "$0")/../prelude.sh"

opener
giver build/libdep.so f 4
taker libuser.so 'f()' build/libdep.so
fails ./opener local=./libuser.so api
exits 0 elfisolate fuse --private 'libdep*' libuser.so build/libdep.so --json
json_is '[.files[].output]' '["isolated/libuser.so"]'
same libuser.so "$(ls isolated)"
lazy_and_eager 4 ./opener local=isolated/libuser.so api

cp build/libdep.so before.so
taker libuser.so 'f()' build/libdep.so -Wl,-rpath,"$ORIGIN/build"
elfisolate fuse --private 'libdep*' libuser.so build/libdep.so --in-place
cmp before.so build/libdep.so
rm -r build
lazy_and_eager 4 ./opener local=./libuser.so api

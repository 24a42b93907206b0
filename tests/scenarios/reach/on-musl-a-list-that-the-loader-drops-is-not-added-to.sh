#!/usr/bin/env bash
# musl ignores a whole search path that has $LIB in it, so an entry appended to that would not count.
source "$(dirname "$0")/../prelude.sh"
need musl-gcc

export CC=musl-gcc
opener
giver d/libdep.so f 1
taker libu.so 'f()' d/libdep.so -Wl,-rpath,/opt/\$LIB

elfisolate hide --private 'libdep*' --library-path d libu.so
lazy_and_eager 1 ./opener local=isolated/libu.so api

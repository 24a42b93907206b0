#!/usr/bin/env bash
# Header-only code clashes too: two libraries built with different settings share msgpack's inline functions.
source "$(dirname "$0")/../prelude.sh"
need /usr/include/msgpack.hpp

opener
for n in 2 9; do
    cxxlib lib$n.so -DNAME=size$n -DMSGPACK_SBUFFER_INIT_SIZE=${n}000 "$T/msgpack/user.cpp"
done
prints '2 2' ./opener global=./lib2.so local=./lib9.so size2 size9
exits 1 elfisolate check lib2.so lib9.so
says '(msgpack)'

elfisolate hide --prefix msgpack:: lib9.so
elfisolate check lib2.so isolated/lib9.so
lazy_and_eager '2 9' ./opener global=./lib2.so local=isolated/lib9.so size2 size9
lazy_and_eager '2 9' ./opener global=isolated/lib9.so local=./lib2.so size2 size9
exits 0 exports isolated/lib9.so
lacks msgpack

#!/usr/bin/env bash
# libdep.so has a getpagesize() of its own, which wins only where it won before.
source "$(dirname "$0")/../prelude.sh"

# keeps EXPECTED   What the user and another library get, before and after.
keeps() {
    local file
    elfisolate fuse --private 'libdep*' libuser.so
    for file in ./libuser.so isolated/libuser.so; do
        lazy_and_eager "$1" ./opener deep=$file api other
    done
}
own='int getpagesize(void) { return 1; } int f(void) { return getpagesize(); }'
opener
clib libother.so 'int getpagesize(void); int other(void) { return getpagesize(); }'

clib libdep.so "$own" -Wl,--no-as-needed -lc
taker libuser.so 'f()' libdep.so libother.so -lc -Wl,-rpath,"$PWD"
# Opened with RTLD_DEEPBIND, the part comes first. In a program that names libc itself it does not, and one file has one place.
lazy_and_eager '1 1' ./opener deep=./libuser.so api other
program main 'int getpagesize(void), api(void); int main(void) { return getpagesize() == 1 || api() == 1; }' libuser.so
LD_LIBRARY_PATH=. ./main
refuses 1 elfisolate fuse --private 'libdep*' libuser.so
says 'would get getpagesize from'
exits 0 elfisolate fuse --private 'libdep*' libuser.so --allow other-definition
LD_LIBRARY_PATH=isolated ./main
taker libuser.so 'f()' -lc libdep.so libother.so -Wl,-rpath,"$PWD"
keeps '4096 4096'
clib libdep.so "$own" -Wl,--no-as-needed -lc -Wl,--default-symver
taker libuser.so 'f()' libdep.so libother.so -lc -Wl,-rpath,"$PWD"
keeps '1 4096'

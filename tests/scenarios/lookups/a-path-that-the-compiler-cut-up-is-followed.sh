#!/usr/bin/env bash
# Optimised code stores a path 16 bytes at a time, so it is no string. pocl finds its kernels that way.
source "$(dirname "$0")/_fixtures.sh"

# finder WAY   A library that holds only the first 16 bytes of the way among its constants.
finder() {
    seeker t/lib/libdep.so.1 "#include <unistd.h>
const char vectors[32] __attribute__((aligned(16))) = \"${1:0:16}\" \"other constants \";
int api(void) {
    char way[64] = {0}; volatile char rest[] = {'${1:16:1}', 0};
    memcpy(way, vectors, 16); way[16] = rest[0];
    return !access(beside(way), F_OK);
}"
}

mkdir -p t/share/kernels1
finder ../share/kernels1
printer t/bin/main 'api()' t/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN/../lib"
prints 1 t/bin/main
elfisolate hide --private 'libdep*' t/bin/main -o deep/forced/ --force
prints 0 deep/forced/main
refuses 1 elfisolate hide --private 'libdep*' t/bin/main -o deep/out/
says ../share/kernels1

# The name of a source file starts the same way, and leads nowhere.
seeker t/lib/libdep.so.1 'const char file[] __attribute__((aligned(16))) = "../share/kernels1/source.c";
int api(void) { return !!beside(""); }'
exits 0 elfisolate hide --private 'libdep*' t/bin/main -o deep/out/

#!/usr/bin/env bash
# threadpoolctl goes through the loaded files, and takes those whose names start with "libopenblas".
source "$(dirname "$0")/../prelude.sh"

giver t/libopenblas.so.0 openblas_get_num_threads 4
clib t/blas.so 'int openblas_get_num_threads(void); int PyInit_blas(void) { return openblas_get_num_threads(); }' \
    t/libopenblas.so.0 -Wl,-rpath,"$ORIGIN"
pools() {
    python3 -c 'import ctypes, sys
ctypes.CDLL(sys.argv[1])
print(any("/libopenblas" in line for line in open("/proc/self/maps")))' "$1"
}
prints True pools t/blas.so
refuses 1 elfisolate fuse --private 'libopenblas*' t -o out
says 'threadpoolctl finds libopenblas.so.0' 'elfisolate hide'
exits 0 elfisolate hide --private 'libopenblas*' t -o hidden
prints True pools hidden/blas.so
exits 0 elfisolate fuse --private 'libopenblas*' t -o out --allow library-not-found
prints False pools out/blas.so

# A library that is for no Python package can be fused.
mv t/blas.so t/libblas-user.so
exits 0 elfisolate fuse --private 'libopenblas*' t -o plain

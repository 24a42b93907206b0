#!/usr/bin/env bash
# Users of BLAS replace its error handler by defining xerbla. The private copy goes on calling theirs.
source "$(dirname "$0")/../prelude.sh"

opener
clib libblas.so 'int xerbla(void) { return 1; } int solve(void) { return xerbla(); }'
clib libuser.so 'int solve(void); int xerbla(void) { return 2; } int run(void) { return solve(); }' \
    libblas.so -Wl,-rpath,"$ORIGIN"

exits 0 elfisolate hide --private 'libblas*' libuser.so
says xerbla override
rm libblas.so
prints 2 ./opener local=isolated/libuser.so run

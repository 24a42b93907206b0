#!/usr/bin/env bash
# libdep-rocm.so.1 with the tag "rocm" must not become its own private copy: libw.so still needs the original.
source "$(dirname "$0")/../prelude.sh"

opener
clib libdep-rocm.so.1 'int f(void) { return 1; } int g(void) { return 2; }'
taker libu.so 'f()' libdep-rocm.so.1 -Wl,-rpath,"$ORIGIN"
taker libw.so 'g()' libdep-rocm.so.1 -Wl,-rpath,"$ORIGIN"
cp libdep-rocm.so.1 before

elfisolate hide --private 'libdep*' --tag rocm --in-place libu.so
cmp before libdep-rocm.so.1
lazy_and_eager '1 2' ./opener local=./libu.so api local=./libw.so api

#!/usr/bin/env bash
# libhelper.so takes g() from libdep.so without needing it, and is no input.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
clib libhelper.so 'int g(void); int helper(void) { return g(); }'
clib libdep.so 'int helper(void); int g(void) { return 7; } int f(void) { return helper(); }' libhelper.so -Wl,-rpath,"$ORIGIN"
taker libu.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"

refuses 1 elfisolate hide --private 'libdep*' libu.so
says libhelper.so 'would no longer load' 'libhelper.so as an input'
elfisolate hide --private 'libdep*' libu.so --force -o forced/
fails ./opener local=forced/libu.so api

elfisolate hide --private 'libdep*' libu.so libhelper.so
lazy_and_eager 7 ./opener local=isolated/libu.so api

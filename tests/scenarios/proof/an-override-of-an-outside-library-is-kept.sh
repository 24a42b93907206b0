#!/usr/bin/env bash
# libtop.so overrides the f() that libmid.so imports from libdep.so, which is no input.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
clib libdep.so 'int f(void) { return 1; } int g(void) { return f(); }'
clib libmid.so 'int f(void); int mid(void) { return f(); }' libdep.so -Wl,-rpath,"$ORIGIN"
clib libtop.so 'int mid(void); int spare; int f(void) { return 2; } int api(void) { return mid(); }' libmid.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 2 ./opener local=./libtop.so api

# A member's binding is kept.
exits 0 elfisolate hide --all --keep api --keep mid libtop.so libmid.so
says 'stays exported' ': f'
lazy_and_eager 2 ./opener local=isolated/libtop.so api
lazy_and_eager 1 ./opener local=isolated/libmid.so mid

# So is an outsider's, unless the name is given exactly.
exits 0 elfisolate hide --all --keep api libtop.so -o alone/
no_warnings
lazy_and_eager 2 ./opener local=alone/libtop.so api
exits 0 elfisolate hide --match f libtop.so -o named/
says 'no longer shares f with libmid.so' override
lazy_and_eager 1 ./opener local=named/libtop.so api

# A static copy of a whole library is no override: it captures the calls that are meant for the shared one.
functions() { for n in {1..20}; do echo "int z$n(void) { return $1; }"; done; }
clib libzip.so "$(functions 1)"
clib libpng.so 'int z1(void); int png(void) { return z1(); }' libzip.so -Wl,-rpath,"$ORIGIN"
clib libapp.so "$(functions 2) int png(void); int api(void) { return png(); }" libpng.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 2 ./opener local=./libapp.so api
exits 0 elfisolate hide --all --keep api libapp.so
no_warnings
lazy_and_eager 1 ./opener local=isolated/libapp.so api

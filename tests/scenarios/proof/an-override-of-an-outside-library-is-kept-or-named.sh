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
says 'will stay public' ': f'
lazy_and_eager 2 ./opener local=isolated/libtop.so api
lazy_and_eager 1 ./opener local=isolated/libmid.so mid

# An outsider's ends, as asked, and is named.
exits 0 elfisolate hide --all --keep api libtop.so -o alone/
says warning 'no longer shares f with libmid.so' override
lazy_and_eager 1 ./opener local=alone/libtop.so api

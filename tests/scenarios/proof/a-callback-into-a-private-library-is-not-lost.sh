#!/usr/bin/env bash
# libhelper.so takes g() from libdep.so without needing it, and is no input.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
clib libhelper.so 'int g(void); int helper(void) { return g(); }'
clib libdep.so 'int helper(void); int g(void) { return 7; } int f(void) { return helper(); }' libhelper.so -Wl,-rpath,"$ORIGIN"
taker libu.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"

exits 0 elfisolate hide --private 'libdep*' libu.so -o alone/
says 'stays exported, since' 'libhelper.so shares or overrides it: g'
lazy_and_eager 7 ./opener local=alone/libu.so api

elfisolate hide --private 'libdep*' libu.so libhelper.so
lazy_and_eager 7 ./opener local=isolated/libu.so api
same 0 "$(exports isolated/libdep-*.so | count -x g)"

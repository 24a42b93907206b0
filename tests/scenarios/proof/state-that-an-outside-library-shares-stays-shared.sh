#!/usr/bin/env bash
# It goes by what binds, not by WEAK or UNIQUE: LTO leaves the variable GLOBAL, and -Bsymbolic hides the lookup.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

for flag in -flto -Wl,-Bsymbolic; do
    fresh
    opener
    cxx system/libdep.so "$(counter other)"
    cxx liba.so "$(counter api)" $flag system/libdep.so -Wl,-rpath,"$PWD/system"
    lazy_and_eager '1 2' ./opener local=./liba.so api other
    exits 0 elfisolate hide --prefix acme:: liba.so
    says 'system/libdep.so shares or overrides it: acme::count()::n'
    lazy_and_eager '1 2' ./opener local=isolated/liba.so api other
done

#!/usr/bin/env bash
# Opened through lib/libu.so, the library has lib/ as its $ORIGIN, and must find its private copy from there too.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
giver system/libdep.so f 7
taker t/opt/libu.so.1 'f()' system/libdep.so -Wl,-rpath,"$PWD/system"
mkdir t/lib
ln -s ../opt/libu.so.1 t/lib/libu.so

elfisolate hide --private 'libdep*' t
rm -r system
lazy_and_eager 7 ./opener local=isolated/t/lib/libu.so api
lazy_and_eager 7 ./opener local=isolated/t/opt/libu.so.1 api

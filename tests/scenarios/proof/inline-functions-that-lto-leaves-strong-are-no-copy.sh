#!/usr/bin/env bash
# GCC's LTO makes an inline function GLOBAL once its address is taken. Two users of msgpack's headers then look like two
# builds of msgpack, but must go on sharing its variable.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
header='namespace msgpack { inline int &count() { static int n; return n; } inline int next() { return ++count(); } }'
for name in a b; do
    cxx t/lib$name.so "$header int (*volatile step_$name)() = msgpack::next; extern \"C\" int $name() { return step_$name(); }" -flto
done
exits 0 nm -DC t/liba.so
says 'T msgpack::next()'

exits 0 elfisolate hide --origin msgpack t
lacks separated
for tree in t isolated/t; do
    lazy_and_eager '1 2' ./opener global=$tree/lib{a,b}.so a b
done

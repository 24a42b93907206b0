#!/usr/bin/env bash
# With no version need, an import gets the oldest f() and not the default.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

source "$ROOT/tests/scenarios/versions/_two-versions.sh"
opener
two_versions libv.so
taker libu.so 'f()' libv.so -Wl,-rpath,"$PWD"
taker libplain.so 'f()'
lazy_and_eager 1 ./opener global=./libv.so local=./libplain.so api

exits 0 elfisolate set-needed --remove libv.so --add "$PWD/libv.so" libu.so
no_warnings
lazy_and_eager 2 ./opener local=isolated/libu.so api

elfisolate patchelf --remove-needed libv.so libu.so
elfisolate patchelf --add-needed libv.so libu.so
lazy_and_eager 2 ./opener local=./libu.so api

#!/usr/bin/env bash
# When libv.so is removed or replaced, its user still gets the right f().
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/versions/_two-versions.sh"

opener
two_versions libv.so
taker libmid.so 0 libv.so -Wl,-rpath,"$PWD"
giver libplain.so f 3 -nostdlib
taker libu.so 'f()' libmid.so libv.so -Wl,-rpath,"$PWD"
taker libw.so 'f()' libv.so -Wl,-rpath,"$PWD"

# libv.so is still loaded, through libmid.so, and f must not fall back to V1.
elfisolate set-needed --remove libv.so libu.so
lazy_and_eager 2 ./opener local=isolated/libu.so api
elfisolate patchelf --remove-needed libv.so libu.so
lazy_and_eager 2 ./opener local=./libu.so api

# The replacement has no versions at all.
elfisolate set-needed --replace libv.so=libplain.so libw.so
lazy_and_eager 3 ./opener local=isolated/libw.so api

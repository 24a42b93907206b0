#!/usr/bin/env bash
# The loader ignores $ORIGIN there, so the program would lose its private copy.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

giver system/libdep.so api 7
shows bin/main 'api()' system/libdep.so -Wl,-rpath,"$PWD/system"
chmod g+s bin/main

refuses 1 elfisolate hide --private 'libdep*' --in-place bin/main
says 'would no longer load' set-ID --runpath
elfisolate hide --private 'libdep*' --runpath "$PWD/bin" --in-place bin/main
rm -r system
lazy_and_eager 7 bin/main

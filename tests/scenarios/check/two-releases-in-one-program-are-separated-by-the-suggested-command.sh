#!/usr/bin/env bash
# libu1.so needs libfoo.so.1 and libu2.so needs libfoo.so.2, but both get the f() of the first.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

for n in 1 2; do
    giver libfoo.so.$n f $n
    taker libu$n.so 'f()' libfoo.so.$n -Wl,-rpath,"$PWD"
done
opener -Wl,--no-as-needed libu1.so libu2.so -Wl,-rpath,"$ORIGIN/isolated:$ORIGIN"
lazy_and_eager 1 ./opener local=libu2.so api

eval "$(cures elfisolate check opener)"
lazy_and_eager 2 ./opener local=libu2.so api
elfisolate check opener

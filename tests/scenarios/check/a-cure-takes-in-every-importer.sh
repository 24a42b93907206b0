#!/usr/bin/env bash
# Two libraries import helper() from lib2.so, and both get that of lib1.so.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
for n in 1 2; do
    clib lib$n.so "int helper(void) { return $n; } int f$n(void) { return helper(); }"
done
for name in p q; do
    clib lib$name.so "int helper(void); int $name(void) { return helper(); }" lib2.so -Wl,-rpath,"$ORIGIN"
done
use=(./opener global=./lib1.so local=./libp.so local=./libq.so p q)
prints '1 1' "${use[@]}"

each_cure_works '2 2' elfisolate check opener --global lib1.so --local libp.so --local libq.so -- "${use[@]}"

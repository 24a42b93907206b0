#!/usr/bin/env bash
# libu.so needs no library for its import. Of the two copies in the tree, its program has the second.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

body() { for n in {1..20}; do echo "int dep_$n(void) { return $1; }"; done; }
clib t/liba.so "$(body 1) int a;"
clib t/libb.so "$(body 2) int b;"
clib t/libu.so '__attribute__((weak)) int dep_1(void); int dep_2(void); int api(void) { return dep_2() * 10 + (dep_1 ? dep_1() : 0); }'
shows t/main 'api()' t/lib{u,b}.so -Wl,-rpath,"$ORIGIN"

exits 0 elfisolate hide --prefix dep_ t
says separated
no_warnings
lazy_and_eager 22 t/main
lazy_and_eager 22 isolated/t/main

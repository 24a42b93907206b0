#!/usr/bin/env bash
# Opened by path, two files called plugin.so both load, so each keeps an f() of its own.
source "$(dirname "$0")/../prelude.sh"

opener
for n in 1 2; do
    clib t/$n/plugin.so "int f(void) { return $n; } int api(void) { return f(); }"
done
taker t/2/libu.so 'f()' t/2/plugin.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 1 ./opener global=t/1/plugin.so local=t/2/plugin.so api

elfisolate hide --match f t
lazy_and_eager 2 ./opener global=isolated/t/1/plugin.so local=isolated/t/2/plugin.so api

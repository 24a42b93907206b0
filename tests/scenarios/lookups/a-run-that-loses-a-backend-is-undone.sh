#!/usr/bin/env bash
# The command still succeeds, but only by falling back.
source "$(dirname "$0")/_fixtures.sh"

giver dep/cpu.so backend 7
seeker dep/libdep.so '#include <stdlib.h>
    int api(void) { return call_in(beside(getenv("BACKEND")), "backend"); }'
printer t/main 'api()' dep/libdep.so -Wl,-rpath,"$PWD/dep"
export BACKEND=cpu.so
prints 7 t/main
exits 0 elfisolate hide --private libdep.so t -o unseen
prints -2 unseen/main

refuses 1 elfisolate hide --private libdep.so t --in-place --run -- t/main
says 'no longer opens cpu.so'
prints 7 t/main

#!/usr/bin/env bash
# Two libdep.so in a tree load as one. They stay one, unless they differ and are made private.
source "$(dirname "$0")/../prelude.sh"

counter() { clib "$1/libdep.so" "int f(void) { static int n = $2; return ++n; }"; }

# trial START EXPECTED SELECTOR...   The first libdep.so counts from 10, and the second from START.
trial() {
    fresh
    opener
    counter t/1 10
    counter t/2 "$1"
    [ "$1" != 10 ] || cp t/1/libdep.so t/2
    for n in 1 2; do
        taker t/$n/mod.so 'f()' t/$n/libdep.so -Wl,-rpath,"$ORIGIN"
    done
    lazy_and_eager '11 12' ./opener local=t/1/mod.so api local=t/2/mod.so api

    elfisolate hide "${@:3}" t
    lazy_and_eager "$2" ./opener local=isolated/t/1/mod.so api local=isolated/t/2/mod.so api
}

trial 10 '11 12' --private 'libdep*'
trial 20 '11 21' --private 'libdep*'
trial 20 '11 12' --match f

#!/usr/bin/env bash
# LTO leaves an inline variable GLOBAL, and without it only UNIQUE unites two modules under RTLD_LOCAL or -Bsymbolic.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

trial() {
    fresh
    opener
    cxx t/liba.so "$(counter a)" "${@:2}"
    cxx t/libb.so "$(counter b)" "${@:2}"
    lazy_and_eager '1 2' ./opener "$1"=t/lib{a,b}.so a b
    for verb in hide rename; do
        exits 0 elfisolate $verb --prefix acme:: t -o $verb
        no_warnings
        lazy_and_eager '1 2' ./opener "$1"=$verb/lib{a,b}.so a b
        lazy_and_eager '1 1' ./opener global=t/liba.so "$1"=$verb/libb.so a b
    done
}
trial global -flto
trial local
trial local -Wl,-Bsymbolic

#!/usr/bin/env bash
# liborc.so has its own copy of a function of LIBRARY, in the same folder.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

# trial LIBRARY FUNCTION
trial() {
    fresh
    opener
    clib "t/$1" "int $2(void) { return 1; } int own(void) { return $2(); }"
    clib t/liborc.so "int $2(void) { return 2; } int api(void) { return $2(); }"
    lazy_and_eager 1 ./opener global="t/$1" local=t/liborc.so api

    cures elfisolate check t > suggested
    eval "$(grep -m1 -e '--include liborc.so' suggested)"
    cmp {,isolated/}"t/$1"
    elfisolate check isolated/t
    lazy_and_eager 2 ./opener global="isolated/t/$1" local=isolated/t/liborc.so api
}

trial libdep.so helper
# zlib itself is known not to be the one that bundles zlib.
trial libz.so.1 zlibVersion
same 1 "$(wc -l < suggested)"

#!/usr/bin/env bash
# A stub for linking must not take the place of the real library, and LD_LIBRARY_PATH must go on choosing among builds.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

giver system/libdep.so api 1
giver t/lib/stubs/libdep.so api 0
shows t/bin/main 'api()' t/lib/stubs/libdep.so
LD_LIBRARY_PATH=system elfisolate set-soname --suffix x t
lazy_and_eager 1 env LD_LIBRARY_PATH=system isolated/t/bin/main

fresh
giver t/cpu/libdep.so api 1
giver t/gpu/libdep.so api 2
shows t/main 'api()' t/cpu/libdep.so
elfisolate hide --match api t
lazy_and_eager 1 env LD_LIBRARY_PATH=isolated/t/cpu isolated/t/main
lazy_and_eager 2 env LD_LIBRARY_PATH=isolated/t/gpu isolated/t/main

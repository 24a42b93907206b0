#!/usr/bin/env bash
# A library that is not shipped: by path, by name, and by the name of the stub itself.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"

clib t/libdriver.so.1 'int f(void) { return 1; } int g(void) { return 2; }'
program main '#include <stdio.h>
int f(void), g(void); int main(void) { printf("%d ", f()); fflush(stdout); printf("%d", g()); }' t/libdriver.so.1
clib other/libimpl.so 'int g(void) { return 4; } int pad(void) { return 0; } int f(void) { return 3; }'
giver older/libdriver.so.1 f 5

for mode in "${MODES[@]}"; do
    for target in "$PWD/other/libimpl.so" other/libimpl.so "$ORIGIN/../other/libimpl.so"; do
        stub_as "$mode" t/libdriver.so.1 --target "$target"
        same libdriver.so.1 "$(ls "$mode")"
        prints '3 4' env LD_LIBRARY_PATH="$mode" ./main
    done
    stub_as "$mode" t/libdriver.so.1 --target libimpl.so
    prints '3 4' env LD_LIBRARY_PATH="$mode:other" ./main
    exits 134 env LD_LIBRARY_PATH="$mode" ./main
    says 'libdriver.so.1: this stub cannot load its library: libimpl.so: cannot open shared object file'

    stub_as "$mode" t/libdriver.so.1 --target libdriver.so.1
    cp -r "$mode" twin
    prints '1 2' env LD_LIBRARY_PATH="$mode:twin:t" ./main
    exits 134 env LD_LIBRARY_PATH="$mode:older" ./main
    says 'undefined symbol: g'
    exits 134 env LD_LIBRARY_PATH="$mode:twin" ./main
    says 'other than stubs'
    rm -r twin

    stub_as "$mode" t/libdriver.so.1 --target libdriver.so.1 --if-missing return=-100
    prints '-100 -100' env LD_LIBRARY_PATH="$mode" ./main
    prints '5 -100' env LD_LIBRARY_PATH="$mode:older" ./main
done

# The system's own, through the loader's cache.
clib t/libz.so.1 'const char *zlibVersion(void) { return "0"; }'
program main 'const char *zlibVersion(void); int main(void) { return *zlibVersion() != 49; }' t/libz.so.1
exits 1 env LD_LIBRARY_PATH=t ./main
stub_as namespace t/libz.so.1 --target libz.so.1
exits 0 env LD_LIBRARY_PATH=namespace ./main

refuses 1 elfisolate stub --in-place t/libz.so.1 --target "$PWD/t/libz.so.1"
says 'where its stub would lie'
refuses 2 elfisolate stub t/libz.so.1 --if-missing return=x

#!/usr/bin/env bash
# libudev asks, through a weak import, whether its user defines mempool_enabled. It would load without it, but changed.
source "$(dirname "$0")/../prelude.sh"

opener
clib libasks.so '__attribute__((weak)) int dep_enabled(void); int f(void) { return !!dep_enabled; }'
clib libx.so 'int f(void); int dep_enabled(void) { return 1; } int api(void) { return f(); }' libasks.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 1 ./opener local=./libx.so api

exits 0 elfisolate hide --prefix dep_ libx.so
says 'libasks.so shares or overrides it: dep_enabled'
lazy_and_eager 1 ./opener local=isolated/libx.so api

refuses 1 elfisolate hide --match dep_enabled libx.so -o named/
says libasks.so 'its weak imports would be null' dep_enabled
exits 0 elfisolate hide --match dep_enabled --force libx.so -o named/
lazy_and_eager 0 ./opener local=named/libx.so api

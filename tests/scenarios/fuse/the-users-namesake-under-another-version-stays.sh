#!/usr/bin/env bash
# As libbsd keeps old names that have moved to libmd. They never bound to the dependency's.
source "$(dirname "$0")/../prelude.sh"

opener
clib libdep.so 'int moved(void) { return 1; } int f(void) { return moved(); }' -Wl,--default-symver
clib libuser.so 'int f(void); __attribute__((weak)) int moved(void) { return 2; } int api(void) { return f(); }' \
    libdep.so -Wl,--default-symver,-rpath,"$ORIGIN"
prints '1 2' ./opener local=./libuser.so api moved

for command in hide fuse; do
    exits 0 elfisolate $command --private 'libdep*' libuser.so -o $command/
    no_warnings
    same "$(exports libuser.so)" "$(exports $command/libuser.so)"
    lazy_and_eager '1 2' ./opener local=$command/libuser.so api moved
done

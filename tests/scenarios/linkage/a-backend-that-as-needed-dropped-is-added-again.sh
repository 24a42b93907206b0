#!/usr/bin/env bash
# libbackend.so only registers itself in a constructor, so the linker saw no need for it.
source "$(dirname "$0")/../prelude.sh"

opener
clib libcore.so 'int backends;'
clib libbackend.so 'extern int backends; __attribute__((constructor)) static void add(void) { backends++; }' libcore.so
clib libops.so 'extern int backends; int count(void) { return backends; }' \
    -Wl,--as-needed libbackend.so libcore.so -Wl,-rpath,"$ORIGIN"
prints 0 ./opener local=./libops.so count

elfisolate set-needed --add libbackend.so --in-place libops.so
prints 1 ./opener local=./libops.so count

#!/usr/bin/env bash
# A selected weak import that nothing in the set defines no longer finds a foreign definition.
source "$(dirname "$0")/../prelude.sh"

opener
kinds librival.so 2
clib libx.so '__attribute__((weak)) int dep_function(void); int has(void) { return !!dep_function; }'
prints 1 ./opener global=./librival.so local=./libx.so has

elfisolate hide --prefix dep_ libx.so
prints 0 ./opener global=./librival.so local=isolated/libx.so has

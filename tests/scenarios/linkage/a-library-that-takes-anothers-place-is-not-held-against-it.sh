#!/usr/bin/env bash
# The two builds import different names, at the same places in their tables.
source "$(dirname "$0")/../prelude.sh"

clib old/libdep.so '#include <stdlib.h>
    int f(void) { return atoi(getenv("ONE")) + !malloc(1) + (rand() < 0); }'
giver new/libdep.so f 2
taker libuser.so 'f()' old/libdep.so -Wl,-rpath,"$ORIGIN/old"
opener
ONE=1 lazy_and_eager 1 ./opener local=./libuser.so api

exits 0 elfisolate set-runpath --set "$ORIGIN/new" --in-place libuser.so --json
json_is .warning_codes '["other-library"]'
lazy_and_eager 2 ./opener local=./libuser.so api

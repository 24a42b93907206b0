#!/usr/bin/env bash
# libuser.so names no library, and in the program's load it gets the copy. All three must take the tag.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

clib t/libcore.so 'int level = 3; int api(void) { return level; }'
clib t/libuser.so 'extern int level; int other(void) { return level; }'
shows t/main '({ extern int level; level = 7; api() + other(); })' t/libuser.so t/libcore.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate hide --all t -o out
lazy_and_eager 14 out/main
same 0 "$(exports out/libcore.so | count -x level)"

#!/usr/bin/env bash
# A member that no path leads to is not found. And a library does not come to need its own user.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

giver t/lib/libbase.so f 1
taker t/lib/libextra.so 'f()' t/lib/libbase.so -Wl,-rpath,"$ORIGIN"
giver t/apart/libnew.so api 1
shows t/bin/main 'api()' t/lib/libextra.so -Wl,-rpath,"$ORIGIN/../lib"

exits 0 elfisolate set-needed --replace libextra.so=libnew.so t
says warning 'libnew.so is not found'
fails isolated/t/bin/main

elfisolate set-needed --add libextra.so t -o added
cmp t/lib/libbase.so added/lib/libbase.so

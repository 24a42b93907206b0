#!/usr/bin/env bash
# plugin.so has no search path. It finds libdep.so through its program's RPATH, and takes g() from the program's libg.so.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

giver t/lib/libdep.so f 7
giver t/libg.so g 10
clib t/plugin.so 'int f(void), g(void); int dep_own(void) { return 0; } int api(void) { return f() + g(); }' t/lib/libdep.so
opener -Wl,--no-as-needed t/libg.so -Wl,--disable-new-dtags,-rpath,"$ORIGIN:$ORIGIN/lib"
mv opener t
lazy_and_eager 17 t/opener local=t/plugin.so api

# The program moves without its lib/, and gets the way back.
exits 0 elfisolate hide --prefix dep_ t/opener t/plugin.so
lazy_and_eager 17 isolated/opener local=isolated/plugin.so api

exits 0 elfisolate set-runpath --runpath t -o runpath
says warning t/plugin.so libdep.so
fails runpath/opener local=runpath/plugin.so api

exits 0 elfisolate set-needed --remove libg.so t -o removed
says warning t/plugin.so 'loses libg.so'
fails removed/opener local=removed/plugin.so api

exits 0 elfisolate hide --match g --exclude plugin.so --force t -o excluded
says warning t/plugin.so
fails excluded/opener local=excluded/plugin.so api

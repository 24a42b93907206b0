#!/usr/bin/env bash
# libu.so finds libother.so through its program's RPATH. A RUNPATH for its private copy would give it another one.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

giver system/libdep.so f 10
giver system/libother.so g 1
giver vendor/libother.so g 2
taker t/lib/libu.so 'f() + g()' system/lib{dep,other}.so
shows t/bin/main 'api()' t/lib/libu.so -Wl,-rpath-link,system,--disable-new-dtags,-rpath,"$ORIGIN/../lib:$PWD/vendor"
export LD_LIBRARY_PATH=$PWD/system
lazy_and_eager 12 t/bin/main

elfisolate hide --private 'libdep*' t
lazy_and_eager 12 isolated/t/bin/main

# The same for a plugin, which no file of the set needs.
opener -Wl,--disable-new-dtags,-rpath,"$PWD/vendor"
mv opener t/bin/main
elfisolate hide --private 'libdep*' t -o with-plugin
lazy_and_eager 12 with-plugin/bin/main local=with-plugin/lib/libu.so api

# Nor does an entry that the user adds.
fresh
giver t/lib/libb.so f 1
taker t/lib/liba.so 'f()' t/lib/libb.so
shows t/main 'api()' t/lib/liba.so -Wl,--disable-new-dtags,-rpath,"$ORIGIN/lib",-rpath-link,t/lib
exits 0 elfisolate set-runpath --add /opt/extra t -o out
lazy_and_eager 1 out/main
exits 0 elfisolate set-runpath --add /opt/extra t --include liba.so -o alone
lazy_and_eager 1 alone/main

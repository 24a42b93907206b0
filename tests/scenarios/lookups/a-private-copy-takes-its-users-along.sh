#!/usr/bin/env bash
# A plugin that links back to the library must share its state, as a filter of HDF5 does.
source "$(dirname "$0")/_fixtures.sh"

seeker t/lib/libdep.so.1 'int id; int get_id(void) { return id; }
int api(void) { id = 7; return call_in(beside("plugins/filter.so"), "filter"); }'
clib t/lib/plugins/filter.so 'int get_id(void); int filter(void) { return get_id(); }' t/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN/.."
printer t/bin/main 'api()' t/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN/../lib"
prints 7 t/bin/main
refuses 1 elfisolate hide --private 'libdep*' t/bin/main -o out/
says plugins

# A plugin that never could load is no reason to refuse.
giver gone/libgone.so g 1
taker t/lib/plugins/optional.so 'g()' gone/libgone.so t/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN/.."
rm -r gone
exits 0 elfisolate hide --private 'libdep*' t -o out --library-path t/lib
lazy_and_eager 7 out/bin/main

#!/usr/bin/env bash
# libdep.so is selected whole, and libbase.so not at all. Their singleton, its guard and its alias must stay one.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

singleton='int seed(); namespace otel { inline int &provider() { static int n = seed(); return n; } }'
cxx t/libbase.so "$singleton int seed() { static int calls; return 10 * ++calls; } int base() { return ++otel::provider(); }"
cxx t/libdep.so "$singleton int base(); extern \"C\" int api() { base(); return ++otel::provider(); }" t/libbase.so
shows t/main 'api()' t/libdep.so -Wl,-rpath,"$ORIGIN"
lazy_and_eager 12 t/main

exits 0 elfisolate hide --private 'libdep*' t
no_warnings
lazy_and_eager 12 isolated/t/main
same 0 "$(exports isolated/t/libbase.so | grep otel | count -v '[.]')"

#!/usr/bin/env bash
# Two wheels vendor one library under one hashed name, each copy linked to its own core.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

for name in a b; do
    clib "site/$name/libcore-$name.so" 'static int n; int f(void) { return ++n; } int opened(void) { return n; }'
    clib "site/$name/libhigh-12345678.so" 'int opened(void); int g(void) { return opened(); }' \
        "site/$name/libcore-$name.so" -Wl,-rpath,"$ORIGIN",--build-id=0x12345678
    clib "site/$name/lib$name.so" 'int f(void), g(void); int api(void) { f(); return g(); }' "site/$name"/lib*.so -Wl,-rpath,"$ORIGIN"
    package "$name" LOCAL "lib$name.so"
done
fails python3 -c 'import a, b; assert b.lib.api() == 1'
exits 1 elfisolate check --verbose site
says 'gets another file of that SONAME' 'is not linked to libcore-'
exits 0 elfisolate fix --run -- python3 -c 'import a, b; assert b.lib.api() == 1'
lazy_and_eager '1 1' python3 -c 'import a, b; print(a.lib.api(), b.lib.api())'
lazy_and_eager '1 1' python3 -c 'import b, a; print(a.lib.api(), b.lib.api())'

# Two builds of a stable library seldom meet, so that is only a warning until the command fails.
fresh
for name in a b; do
    clib "site/$name/libxcb-0000000$name.so.1" 'static int n; int f(void) { return ++n; } int opened(void) { return n; }'
    clib "site/$name/libxcb-shm-12345678.so.0" 'int opened(void); int g(void) { return opened(); }' \
        "site/$name"/libxcb-0* -Wl,-rpath,"$ORIGIN",--build-id=0x12345678
    clib "site/$name/lib$name.so" 'int f(void), g(void); int api(void) { f(); return g(); }' "site/$name"/libxcb* -Wl,-rpath,"$ORIGIN"
    package "$name" LOCAL "lib$name.so"
done
exits 0 elfisolate check --run -- python3 -c 'import a, b'
fails python3 -c 'import a, b; assert b.lib.api() == 1'
exits 0 elfisolate fix --run -- python3 -c 'import a, b; assert b.lib.api() == 1'
lazy_and_eager '1 1' python3 -c 'import a, b; print(a.lib.api(), b.lib.api())'

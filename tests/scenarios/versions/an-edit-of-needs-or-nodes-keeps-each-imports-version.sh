#!/usr/bin/env bash
# An import with no version takes a library's oldest, so neither its need nor the first node may simply go.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

HERE=-Wl,-rpath,$ORIGIN
# api@V2 gives 2, and api@@V3 gives 3.
versioned() {
    clib t/libv.so 'int other(void) { return 0; } int old(void) { return 2; } int new(void) { return 3; }
        __asm__(".symver old, api@V2\n.symver new, api@@V3");' -Wl,--version-script=v.map
}

echo 'V1 { global: other; local: *; }; V2 { global: api; } V1; V3 { global: api; } V2;' > v.map
versioned
clib t/libuser.so 'int api(void); int use(void) { return api(); }'
shows t/main '({ int use(void); use() + other(); })' t/libuser.so t/libv.so "$HERE"
prints 3 t/main
exits 0 elfisolate add-version --node NEW --match other t -o out
lazy_and_eager 3 out/main

# The function has moved to another library, as libpthread's have to libc.
fresh
echo 'V2 { global: api; other; local: *; }; V3 { global: api; } V2;' > v.map
versioned
echo 'V3 { global: *; };' > old.map
giver t/libold.so api 0 -Wl,--version-script=old.map
shows t/main 'api()' t/libold.so t/libv.so "$HERE"
giver t/libold.so idle 0 -Wl,--version-script=old.map
prints 3 t/main
exits 0 elfisolate set-needed --remove libold.so --in-place t/main
lazy_and_eager 3 t/main

# The replacement has no versions, and is needed already. Or the library that goes has just been renamed.
fresh
echo 'A1 { global: *; };' > a.map
giver t/liba.so api 1 -Wl,--version-script=a.map
clib t/libb.so 'int api(void) { return 1; } int other(void) { return 2; }' -nostdlib
shows t/main 'api() + other()' t/liba.so t/libb.so "$HERE"
exits 0 elfisolate set-needed --replace liba.so=libb.so t -o replaced
lazy_and_eager 3 replaced/main
recipe 'set-soname --suffix x' 'set-needed --remove liba-x.so'
exits 0 elfisolate apply t -o removed
lazy_and_eager 3 removed/main

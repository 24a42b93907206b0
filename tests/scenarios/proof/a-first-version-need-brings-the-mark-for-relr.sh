#!/usr/bin/env bash
# glibc refuses a file with DT_RELR and any version need, unless one of those is GLIBC_ABI_DT_RELR.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

opener
giver t/libdep.so f 3
clib t/libu.so 'int f(void); static int x = 4; int *p = &x; int api(void) { return f() + *p; }' \
    -nostartfiles -Wl,--no-as-needed,-z,pack-relative-relocs,-rpath,"$ORIGIN" t/libdep.so
exits 0 readelf -d t/libu.so
says RELR
lacks VERNEED

elfisolate add-version --node DEP_1 --match f t
lazy_and_eager 7 ./opener local=isolated/t/libu.so api

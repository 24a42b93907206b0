#!/usr/bin/env bash
# libcap and Qt5Core print their version when they are run.
source "$(dirname "$0")/../prelude.sh"

loader=$(readelf -Wl /bin/sh | sed -n 's/.*interpreter: \(.*\)\]/\1/p')
giver t/libdep.so f 7
clib t/libuser.so '#include <unistd.h>
    const char loader[] __attribute__((section(".interp"))) = "'"$loader"'"; int f(void);
    void banner(void) { char digit = 48 + f(); _exit(write(1, &digit, 1) != 1); }' t/libdep.so -Wl,-e,banner,-rpath,"$ORIGIN"
lazy_and_eager 7 t/libuser.so
exits 0 elfisolate fuse --private libdep.so t/libuser.so -o out/
lazy_and_eager 7 out/libuser.so
lint t/libuser.so out/libuser.so
elfisolate set-runpath --add "/$(printf 'long%.0s' {1..99})" --in-place out/libuser.so
strip out/libuser.so
lazy_and_eager 7 out/libuser.so

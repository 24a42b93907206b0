#!/usr/bin/env bash
# A stub is the same on every glibc. Before 2.34 dlopen is in libdl, which these programs do not need.
# shellcheck disable=SC2034
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"
fetch NEW new-loaders

for version in 2.17 2.28; do
    fetch GLIBC glibc-$version
    sysroot=$GLIBC/env/x86_64-conda-linux-gnu/sysroot
    CC="gcc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64"
    CC+=" -Wl,-I,$sysroot/lib64/ld-linux-x86-64.so.2"
    RUN=(env "LD_LIBRARY_PATH=$sysroot/lib64")
    first_calls_are_safe
    libc_is_shared
done

newest=$NEW/usr/lib/x86_64-linux-gnu
CC="gcc -Wl,-I,$newest/ld-linux-x86-64.so.2" CXX="g++ -Wl,-I,$newest/ld-linux-x86-64.so.2"
RUN=(env "LD_LIBRARY_PATH=$newest")
first_calls_are_safe
libc_is_shared
exceptions_cross -O0

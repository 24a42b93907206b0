#!/usr/bin/env bash
# The loaders of manylinux2014 and manylinux_2_28.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

for version in 2.17 2.28; do
    fetch GLIBC glibc-$version
    sysroot=$GLIBC/env/x86_64-conda-linux-gnu/sysroot
    export CC="gcc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64"
    CC+=" -Wl,-I,$sysroot/lib64/ld-linux-x86-64.so.2"
    RUN=(env "LD_LIBRARY_PATH=$sysroot/lib64")
    opener
    exits 0 "${RUN[@]}" LD_DEBUG=libs ./opener
    says "calling init: $sysroot/lib64/libc.so.6"

    hides_c
    takes_every_command -fuse-ld=bfd
done

#!/usr/bin/env bash
# Big-endian, where a function symbol names a descriptor in .opd.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need qemu-ppc64 eu-elflint
fetch CROSS ppc64

# The toolchain is unpacked, not installed.
export LD_LIBRARY_PATH=$CROSS/usr/lib/x86_64-linux-gnu
triplet=powerpc64-linux-gnu
export CC="$CROSS/usr/bin/$triplet-gcc-12 --sysroot=$CROSS" STRIP=$CROSS/usr/bin/$triplet-strip
# shellcheck disable=SC2034
RUN=(qemu-ppc64 -L "$CROSS/usr/$triplet" -E "LD_LIBRARY_PATH=$CROSS/usr/$triplet/lib")

hides_c -Wl,--hash-style=both
takes_every_command

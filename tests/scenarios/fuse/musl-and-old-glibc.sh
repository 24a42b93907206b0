#!/usr/bin/env bash
# The oldest glibc that we support, and musl.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_chain.sh"
fetch OLD glibc-2.17
sysroot=$OLD/env/x86_64-conda-linux-gnu/sysroot

# shellcheck disable=SC2034 # `fuses` reads both.
(
    CC="gcc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64"
    RUN=("$sysroot/lib64/ld-linux-x86-64.so.2" --library-path "$sysroot/lib64")
    fuses
)
on_musl
fuses
fuses -mtls-dialect=gnu2

#!/usr/bin/env bash
# x86-64, with both dialects of TLS, and with and without a PLT.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need ld.gold ld.lld ld.mold eu-elflint

for linker in bfd gold lld mold; do
    hides_c -fuse-ld=$linker
    hides_c -fuse-ld=$linker -mtls-dialect=gnu2 -fno-plt
    hides_cxx -fuse-ld=$linker
    takes_every_command -fuse-ld=$linker
done

#!/usr/bin/env bash
# C and C++, with both dialects of TLS, under qemu.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need aarch64-linux-gnu-g++ ld.lld ld.mold eu-elflint

on_machine aarch64-linux-gnu aarch64
# A cross compiler looks for these two only in its own folders.
mkdir tools
ln -s "$(command -v ld.lld)" "$(command -v ld.mold)" tools

for linker in bfd gold lld mold; do
    hides_c -Btools -fuse-ld=$linker
    hides_cxx -Btools -fuse-ld=$linker
done
hides_c -mtls-dialect=trad
takes_every_command -fuse-ld=bfd

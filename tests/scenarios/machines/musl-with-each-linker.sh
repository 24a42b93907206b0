#!/usr/bin/env bash
# musl's loader ignores versions and visibility, and always binds eagerly.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need ld.gold ld.lld ld.mold eu-elflint

on_musl
for linker in bfd gold lld mold; do
    hides_c -fuse-ld=$linker
done
takes_every_command -fuse-ld=bfd

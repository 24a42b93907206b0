#!/usr/bin/env bash
# Exceptions, RTTI, inline statics and thread_local objects cross the parts.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fuse/_chain.sh"
need ld.gold ld.lld ld.mold eu-elflint

# shellcheck disable=SC2034 # _chain.sh reads it.
SOURCE=link.cpp
for linker in bfd gold lld mold; do
    fuses -fuse-ld=$linker
done
exits 0 ./driver isolated/libtop.so
says '2: cast 1 1' '3: caught start321 after start321'

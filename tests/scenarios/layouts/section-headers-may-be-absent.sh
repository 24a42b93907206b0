#!/usr/bin/env bash
# The tables are then found through .dynamic alone, and counted through either kind of hash table.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need llvm-objcopy ld.lld

with_rival
for flag in -Wl,--hash-style=gnu -Wl,--hash-style=sysv -fuse-ld=lld; do
    kinds in.so 1 $flag
    llvm-objcopy --strip-sections in.so

    elfisolate hide --prefix dep_ in.so -o hidden.so
    works hidden.so
    grow in.so out.so
    works out.so
    prints $(($(loads in.so) + 1)) loads out.so
done

exits 0 elfisolate hide --all in.so
says 'cross-check skipped'

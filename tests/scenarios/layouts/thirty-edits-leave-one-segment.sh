#!/usr/bin/env bash
# Each edit reuses the segment that the first one added.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need ld.lld eu-strip llvm-strip

with_rival
for linker in bfd lld; do
    kinds in.so 1 -fuse-ld=$linker
    grow in.so out.so
    for n in {1..10}; do
        elfisolate set-runpath --add "/folder/$n" --in-place out.so
        elfisolate add-version --node "NODE_$n" --all --in-place out.so
        elfisolate patchelf --set-soname "libname-$n.so" --add-needed libm.so.6 out.so
    done

    prints $(($(loads in.so) + 1)) loads out.so
    grew_by_under 4000 in.so out.so
    lint in.so out.so
    survives out.so
done

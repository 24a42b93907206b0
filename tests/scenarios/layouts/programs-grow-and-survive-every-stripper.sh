#!/usr/bin/env bash
# The kernel reads a program's headers, and is stricter about them than the loader.
source "$(dirname "$0")/../prelude.sh"
need ld.gold ld.lld ld.mold eu-strip llvm-strip

trial() {
    gcc "$@" "$T/kinds/program.c" far/libkinds.so -o in
    fails ./in

    elfisolate set-runpath --set "$ORIGIN/far" in -o out
    lint in out
    lazy_and_eager 1 ./out
    for stripper in strip eu-strip llvm-strip; do
        $stripper -o stripped out
        lazy_and_eager 1 ./stripped
    done
}

kinds far/libkinds.so 1
for linker in bfd gold lld mold; do
    trial -fuse-ld=$linker -fPIE -pie
    trial -fuse-ld=$linker -fno-PIE -no-pie
done

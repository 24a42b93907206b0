#!/usr/bin/env bash
# Nix and Spack point programs at a loader under a long prefix, and Nix searches them for stale paths afterwards.
source "$(dirname "$0")/../prelude.sh"
need ld.gold ld.lld ld.mold eu-strip llvm-strip eu-elflint

long=$PWD/$(printf '%0200d' 0).so
ln -s /lib64/ld-linux-x86-64.so.2 "$long"
ln -s /lib64/ld-linux-x86-64.so.2 ld.so
for linker in bfd gold lld mold; do
    for kind in -pie -no-pie; do
        program input $'#include <stdio.h>\nint main(void) { puts("ran"); }' \
            -fuse-ld=$linker $kind -Wl,--dynamic-linker=/nowhere/stale-loader.so
        fails ./input
        exits 1 elfisolate check input
        says 'elfisolate set-interpreter LOADER --in-place input'
        cp input edited
        for interpreter in ld.so "$long" ./ld.so "$long"; do
            elfisolate patchelf --set-interpreter "$interpreter" edited
            prints "$interpreter" elfisolate patchelf --print-interpreter edited
            prints ran ./edited
        done
        lint input edited
        same 0 "$(count -e loader.so -e ld.so edited)"
        same $(($(loads input) + 1)) "$(loads edited)"
        for stripper in strip eu-strip llvm-strip; do
            $stripper -o stripped edited
            prints ran ./stripped
        done
    done
done

# Old strings stay only on request.
program input 'int main(void) {}' -Wl,-rpath,/stale-folder
elfisolate patchelf --set-rpath "$long" --output cleared input
elfisolate patchelf --set-rpath "$long" --no-clobber-old-sections --output kept input
same '0 1' "$(count stale-folder cleared) $(count stale-folder kept)"

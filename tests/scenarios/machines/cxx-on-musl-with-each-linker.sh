#!/usr/bin/env bash
# Debian has no C++ compiler for musl. So g++ compiles, and musl's driver links to the runtime from a wheel.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need ld.gold ld.lld ld.mold eu-elflint
fetch RUNTIME musl-cxx

on_musl
runtime=("$RUNTIME"/lib* "-Wl,-rpath,$RUNTIME" '-Wl,--eh-frame-hdr,--allow-shlib-undefined')
for id in 1 2; do
    # The headers are newer than that libstdc++, by one function.
    g++ -c -fPIC -D__throw_bad_array_new_length=__throw_bad_alloc -DID=$id "$T/kinds/kinds.cpp" -o $id.o
done

lib librival.so 2.o "${runtime[@]}"
for linker in bfd gold lld mold; do
    lib libown.so 1.o -fuse-ld=$linker "${runtime[@]}"
    is_cured dep:: -fuse-ld=$linker "${runtime[@]}"
done

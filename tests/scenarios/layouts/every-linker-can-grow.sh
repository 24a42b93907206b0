#!/usr/bin/env bash
# What mold, lld and gold make of C++ with thread-local variables takes an edit that needs a new segment.
source "$(dirname "$0")/../prelude.sh"
need mold ld.lld ld.gold

g++ -c -fPIC -DID=1 "$T/kinds/kinds.cpp" -o kinds.o
gcc -c -fPIC -xc - -o main.o <<< '#include <stdio.h>
    int probe(void); __thread int zero; int main(void) { printf("%d\n", probe() + zero); }'

# mold 1.10 gives PT_GNU_RELRO the offset 0 when .tbss comes first, so that it seems to cover the headers.
for linker in mold lld gold; do
    for flags in -O1 -z,now -z,norelro,--build-id=none -z,max-page-size=0x10000,--hash-style=sysv,-s; do
        cxxlib in/libk.so kinds.o -fuse-ld=$linker -Wl,$flags
        g++ main.o in/libk.so -o in/pie -fuse-ld=$linker -Wl,$flags
        g++ main.o kinds.o -no-pie -o in/fixed -fuse-ld=$linker -Wl,$flags
        rm -rf out
        exits 0 elfisolate set-runpath --add "$ORIGIN/a/long/way/../../.." in -o out
        mkdir -p out/a/long/way
        for file in libk.so pie fixed; do
            same $(($(loads in/$file) + 1)) "$(loads out/$file)"
            lint in/$file out/$file
        done
        lazy_and_eager 1 out/pie
        lazy_and_eager 1 out/fixed
    done
done

#!/usr/bin/env bash
# .init follows the program headers at once, so no header can be added.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need eu-strip llvm-strip llvm-objcopy

with_rival
kinds in.so 1 -g -Wl,--build-id=none -T "$T/layout/init-first.ld"
llvm-objcopy --strip-sections in.so bare.so
grow bare.so out.so
works out.so

echo 'a signature' >> in.so
grow in.so out.so
for n in {1..10}; do
    elfisolate set-runpath --add "/folder/$n" --in-place out.so
done
prints "$(loads in.so)" loads out.so
prints 'a signature' tail -c 12 out.so
grew_by_under 4000 in.so out.so
lint in.so out.so
same "$(readelf --debug-dump=info in.so)" "$(readelf --debug-dump=info out.so)"
survives out.so

# A gigabyte of bss is not written out.
clib huge.so 'char zeros[1 << 30];' -Wl,--build-id=none -T "$T/layout/init-first.ld"
refuses 2 elfisolate set-soname --suffix longer huge.so
says huge.so 'no room'

#!/usr/bin/env bash
# A large page size or a large .bss costs no padding. Notes and the segments' alignment stay as they were.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need ld.gold ld.lld ld.mold eu-strip llvm-strip

trial() {
    kinds in.so 1 "$@"
    grow in.so out.so
    lint in.so out.so
    survives out.so
    grew_by_under 4000 in.so out.so
    same "$(readelf -n in.so)" "$(readelf -n out.so)"
    same 1 "$(readelf -Wl out.so | awk '$1 == "LOAD" { print $NF }' | sort -u | wc -l)"
}

with_rival
echo 'char large[64 << 20]; char *end(void) { return large + sizeof large; }' > bss.c
for linker in -fuse-ld={bfd,gold,lld,mold}; do
    trial "$linker" -Wl,-z,max-page-size=0x4000 -Wl,--hash-style=sysv
    trial "$linker" -Wl,-z,max-page-size=0x10000 -Wl,--hash-style=both -g
    trial "$linker" -Wl,-z,max-page-size=0x200000 -Wl,--build-id=none -s
    trial "$linker" -fcf-protection -nostartfiles -Wl,--build-id -Wl,--hash-style=gnu
    trial "$linker" bss.c
done
trial -fuse-ld=bfd -Wl,-z,pack-relative-relocs
trial -fuse-ld=mold -Wl,-z,pack-relative-relocs
trial -fuse-ld=gold -Wl,-z,now
trial -fuse-ld=lld -Wl,-z,now

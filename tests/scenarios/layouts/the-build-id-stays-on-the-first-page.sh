#!/usr/bin/env bash
# A core dump holds only that page of each file, and is matched to its libraries by the ID.
source "$(dirname "$0")/../prelude.sh"
need ld.gold ld.lld ld.mold llvm-strip

id_offset() { readelf -SW "$1" | sed -n 's/.*[.]note[.]gnu[.]build-id *NOTE *[0-9a-f]* \([0-9a-f]*\) .*/0x\1/p'; }
build_id() { readelf -n "$1" | grep 'Build ID'; }

for linker in bfd gold lld mold; do
    fresh
    kinds libkinds.so 1 -fuse-ld=$linker -Wl,--build-id=sha1
    program app 'int probe(void); int main(void) { return probe() != 1; }' libkinds.so \
        -fuse-ld=$linker -Wl,--build-id=sha1
    elfisolate set-runpath --set "$ORIGIN:/a/long/way/off" libkinds.so app
    for file in libkinds.so app; do
        same $(($(loads $file) + 1)) "$(loads isolated/$file)"
        [ $(($(id_offset isolated/$file))) -lt 4000 ]
        same "$(build_id $file)" "$(build_id isolated/$file)"
        lint $file isolated/$file
    done
    isolated/app
done

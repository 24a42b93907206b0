#!/usr/bin/env bash
# An edit that adds a segment leaves code and data the same bytes. A single byte that does change is found.
source "$(dirname "$0")/../prelude.sh"
need llvm-objcopy ld.lld ld.mold

# spoil FILE SECTION   Makes spoiled.so, in which the first byte of that section is another.
spoil() {
    local offset
    offset=$((0x$(objdump -h "$1" | awk -v name="$2" '$2 == name { print $6 }')))
    cp "$1" spoiled.so
    printf '\xab' | dd of=spoiled.so bs=1 seek=$offset conv=notrunc status=none
}
verdict() { json_is '.files[0] | [.code, .data | .differing_bytes, .sections[]]' "$1"; }

for linker in bfd lld mold; do
    kinds libx.so 1 -fuse-ld=$linker
    program tool 'int main() { return 0; }' -fuse-ld=$linker -rdynamic
    for file in tool libx.so; do
        exits 0 elfisolate set-runpath --set "/$(seq -s/ 900)" $file -o edited
        exits 0 elfisolate diff $file edited --json
        verdict '[0,0]'
    done
    exits 0 elfisolate rename --prefix dep_ edited -o renamed.so
    exits 0 elfisolate diff libx.so renamed.so
    says 'code: the same bytes; data: the same bytes'

    spoil renamed.so .text
    exits 0 elfisolate diff libx.so spoiled.so --json
    verdict '[1,".text",0]'
    spoil renamed.so .data
    exits 0 elfisolate diff libx.so spoiled.so
    says 'code: the same bytes; data: differs in 1 byte of .data' 'code or data changed in 1 file'
done

kinds libx.so 1
spoil libx.so .text
llvm-objcopy --strip-sections libx.so
llvm-objcopy --strip-sections spoiled.so
exits 0 elfisolate diff libx.so spoiled.so --json
verdict '[1,0]'

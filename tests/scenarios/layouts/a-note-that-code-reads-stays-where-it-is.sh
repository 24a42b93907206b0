#!/usr/bin/env bash
# By an instruction, through a pointer, or as a variable, with and without .symtab.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need ld.lld

echo 'note = ADDR(.note.gnu.build-id);' > note.ld
declared='extern const int note[] __attribute__((visibility("hidden")));'
own='__attribute__((section(".note.own"), aligned(4))) static const volatile int note[] = {4, 8, 1, 0x4e574f, 5, 6};'

# still_reads SOURCE FLAG...
still_reads() {
    local before
    clib in.so "$1" -O1 -Wa,-W -Wl,--build-id=sha1 "${@:2}"
    before=$("${RUN[@]}" ./opener local=./in.so id)
    elfisolate set-runpath --set /a/long/way/off in.so -o out.so
    lazy_and_eager "$before" "${RUN[@]}" ./opener local=./out.so id
    $STRIP out.so
    prints "$before" "${RUN[@]}" ./opener local=./out.so id
}

opener
for flag in -g -s; do
    still_reads "$declared int id(void) { return note[5]; }" note.ld $flag
    still_reads "$declared const int *pointer = note; int id(void) { return pointer[5]; }" note.ld $flag
    still_reads "$own int id(void) { return note[5]; }" $flag -fuse-ld=lld
done
on_machine aarch64-linux-gnu aarch64
opener
still_reads "$declared int id(void) { const int *volatile p = note; return p[5]; }" note.ld -s

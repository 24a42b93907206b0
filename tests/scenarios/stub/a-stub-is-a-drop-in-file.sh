#!/usr/bin/env bash
# It has the functions and versions, links, survives strippers, and loads nothing until it is called.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"
need eu-elflint eu-strip ld.gold ld.lld ld.mold

echo 'V1 { global: f; local: *; };' > one.map
echo 'V1 { global: f; local: *; }; V2 { global: f; chosen; bare; counter; } V1;' > two.map
giver old/libreal.so f 1 -Wl,--version-script=one.map
# shellcheck disable=SC2016
clib t/libreal.so '#include <stdio.h>
int counter;
__attribute__((constructor)) static void start(void) { printf("loaded "); }
__attribute__((symver("f@V1"))) int a(void) { return 1; }
__attribute__((symver("f@@V2"))) int b(void) { return 2; }
static void *choose(void) { return b; }
int chosen(void) __attribute__((ifunc("choose")));
__asm__(".text; .globl bare; bare: endbr64; mov $3, %eax; ret");' -Wl,--version-script=two.map,-z,ibt,-z,shstk
program early '#include <stdio.h>
int f(void); int main(void) { printf("main "); printf("%d", f()); }' old/libreal.so
prints 'loaded main 1' env LD_LIBRARY_PATH=t ./early

for mode in "${MODES[@]}"; do
    stub_as "$mode" t/libreal.so
    says 'leaves out 1 variable: counter'
    cmp t/libreal.so "$mode/real-libreal.so"
    same "$(exports t/libreal.so | grep -v counter)" "$(exports "$mode/libreal.so")"
    same libc.so.6 "$(dynamic NEEDED "$mode/libreal.so")"
    is_well_formed "$mode/libreal.so"
    # binutils 2.40 fails at a .note.dlopen, which it does not know.
    run readelf -nV -p .note.dlopen "$mode/libreal.so"
    says 'IBT, SHSTK' '"soname":["real-libreal.so"]'
    lacks GLIBC_
    lazy_and_eager 'main loaded 1' env LD_LIBRARY_PATH="$mode" ./early
    for linker in bfd gold lld mold; do
        program late '#include <stdio.h>
int f(void), chosen(void), bare(void); int main(void) { printf("%d", f() * 100 + chosen() * 10 + bare()); }' "$mode/libreal.so" -fuse-ld=$linker
        prints 'loaded 223' env LD_LIBRARY_PATH="$mode" ./late
    done
    for stripper in strip eu-strip; do
        $stripper "$mode/libreal.so"
        prints 'loaded 223' env LD_LIBRARY_PATH="$mode" ./late
    done
done

# The pair can move, and the stub can be reached through a link.
rm -r t
mv namespace moved
mkdir links
ln -s ../moved/libreal.so links
prints 'loaded 223' env LD_LIBRARY_PATH=links ./late

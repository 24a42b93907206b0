#!/usr/bin/env bash
# gdb stops at each part's probe, and sets its semaphore. A section that cannot be moved is named.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_debug.sh"

# probed NAME   A function that passes the probe NAME:here only if a tracer has set its semaphore.
probed() {
    cat <<END
__attribute__((section(".probes"), used, visibility("hidden"))) volatile unsigned short semaphore;
__attribute__((section(".hip_fatbin"), used)) static const char kernels[] = "kernels-of-$1";
int $1_work(int n) { if (semaphore) __asm__ volatile("$1_probe: nop\n"
    ".pushsection .note.stapsdt, \"\", %note\n .balign 4\n .4byte 8, 2f - 1f, 3\n .asciz \"stapsdt\"\n"
    "1: .8byte $1_probe, base, semaphore\n .asciz \"$1\", \"here\", \"\"\n 2: .balign 4\n .popsection\n"
    ".pushsection .stapsdt.base, \"a\"\n base: .space 1\n .popsection\n"
    ".pushsection .debug_gdb_scripts, \"${3:-}MS\", %progbits, 1\n .asciz \"\\\\1$1.py\"\n .popsection\n"
    ".pushsection .built_by\n .asciz \"maker-of-$1\"\n .popsection");
    return $2; }
END
}
address_of() { nm after/libtop.so | awk -v name="$1" '$3 == name { print "0x" $1 }' | xargs; }

trial() {
    clib before/libdep.so "$(probed dep n a)"
    clib before/libtop.so "int dep_work(int); $(probed top 'dep_work(n)')" before/libdep.so -Wl,-rpath,"$ORIGIN"
    program before/main 'int top_work(int); int main(void) { return !top_work(5); }' before/libtop.so -Wl,-rpath,"$ORIGIN"
    fuse_pair
    lint_fused after/libtop.so before/lib*
    exits 0 readelf -n after/libtop.so
    read -r base _ <<< "$(address_of base)"
    read -r top dep <<< "$(address_of semaphore)"
    says "Location: $(address_of top_probe), Base: $base, Semaphore: $top" \
        "Location: $(address_of dep_probe), Base: $base, Semaphore: $dep"
    exits 0 readelf -p .hip_fatbin -p .built_by -p .debug_gdb_scripts after/libtop.so
    says kernels-of-{top,dep} maker-of-{top,dep} {top,dep}.py
    same 1 "$(count "section '.debug_gdb_scripts'" "$STDOUT")"
    [ ${#RUN[@]} = 0 ] || return 0
    for folder in before after; do
        exits 0 gdb -batch -nx -ex 'break main' -ex run -ex 'break -probe here' -ex continue -ex continue $folder/main
        says 'in top_work ()' 'in dep_work ()'
    done
}
on_both_machines trial

refused() {
    taker libuser.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"
    refuses 1 elfisolate fuse --private 'libdep*' libuser.so
    says libdep.so "$@"
}
clib libdep.so 'int f(void) { __asm__("1: .pushsection .sites\n .byte 7\n .8byte 1b\n .popsection"); return 1; }'
refused 'section .sites' 'objcopy --remove-section .sites'
objcopy --remove-section .sites libdep.so
elfisolate fuse --private 'libdep*' libuser.so
echo payload >> libdep.so
refused 'data is appended'
giver libdep.so f 1 -Wl,--emit-relocs
refused 'section .rela'
giver libdep.so f 1 -g
printf '\377\377\377\177' > broken
objcopy --update-section .debug_info=broken libdep.so
refused 'section .debug_info cannot be read'

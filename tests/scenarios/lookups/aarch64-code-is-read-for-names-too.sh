#!/usr/bin/env bash
# A short literal lies in `movz` and `movk`, and a table's real lookup shows in `adrp` and `add`.
source "$(dirname "$0")/../machines/_toolchain.sh"
source "$(dirname "$0")/_fixtures.sh"
need clang ld.lld
on_machine aarch64-linux-gnu aarch64

# keeps NAME
keeps() {
    prints 7 "${RUN[@]}" t/main
    exits 0 elfisolate hide --sysroot /usr/aarch64-linux-gnu --prefix acme_ --in-place t
    lazy_and_eager 7 "${RUN[@]}" t/main
    same "$1" "$(exports t/libacme.so | grep acme_)"
}

for compiler in aarch64-linux-gnu-gcc 'clang --target=aarch64-linux-gnu -fuse-ld=lld'; do
    export CC=$compiler
    fresh
    clib t/libacme.so 'int acme_go(void) { return 7; } int acme_gone(void) { return 1; } int api;'
    printer t/main '({ char name[] = "acme_go"; call(dlsym(0, name)); })' -O2 -Wl,--no-as-needed t/libacme.so "$HERE"
    same 0 "$(strings t/main | count acme_)"
    keeps acme_go

    for finder in 'static inline' '__attribute__((noinline))'; do
        for options in -O0 '-O2 -mbranch-protection=standard'; do
            fresh
            read -ra flags <<< "$options"
            seeker t/libacme.so "$(printf 'void acme_%s(void) { printf("%%s:", __func__); }' {a..t})
                $finder int find(const char *name) { return call(dlsym(RTLD_DEFAULT, name)); }"'
                int acme_cpu(void) { return 7; } int api(void) { return find("acme_cpu"); }' "${flags[@]}"
            printer t/main 'api()' t/libacme.so "$HERE"
            keeps acme_cpu
        done
    done
done

#!/usr/bin/env bash
# A library that is opened later provides a call, or overrides one. A resolver can still call libc.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_machines.sh"

trial() {
    local file flags=("-Wl,-z,lazy,-rpath,$ORIGIN" "$@")
    giver liboutside.so choice 1
    clib libdep.so 'double late(int, double); int choice(void), never(void);
        int dep(int n) { return n < 0 ? never() : late(n, 0.5) * 10 + choice(); }' liboutside.so "${flags[@]}"
    clib libuser.so 'int dep(int), also(void); int api(void) { return dep(7) + also(); }' libdep.so "${flags[@]}"
    clib liblate.so 'double late(int n, double x) { return 2 * n * x; }
        int choice(void) { return 2; } int also(void) { return 100; }'
    program main '#include <dlfcn.h>
        #include <stdio.h>
        int main(int n, char **v) { int (*api)(void) = dlsym(dlopen(v[1], RTLD_LAZY), "api");
        dlopen("./liblate.so", RTLD_NOW | RTLD_GLOBAL); int first = api(); printf("%d %d", first, api()); }'
    exits 0 elfisolate fuse --private 'libdep*' libuser.so -o fused.so
    no_warnings
    lint_fused fused.so libuser.so libdep.so
    $STRIP -o stripped.so fused.so
    # The first result is a part of the second.
    clib libouter.so 'int unused;' -Wl,--no-as-needed fused.so "${flags[@]}"
    mkdir -p again
    cp libouter.so liboutside.so again
    cp fused.so again/libuser.so
    exits 0 elfisolate fuse --private 'libuser*' --keep api again/libouter.so -o again/twice.so
    for file in libuser.so fused.so stripped.so again/twice.so; do
        prints "$expected" "${RUN[@]}" ./main ./$file
    done
}
expected='172 172'
on_both_machines trial
for linker in gold lld mold; do trial -fuse-ld=$linker; done
trial -fcf-protection -Wl,-z,ibtplt

resolvers() {
    local file
    clib libdep.so '#include <stdlib.h>
        int never(void); static int one(void) { return 1; }
        static void *choose(void) { return atoi("1") ? one : (void *)(long)never(); }
        int chosen(void) __attribute__((ifunc("choose")));' -Wl,-z,lazy
    clib libuser.so 'int chosen(void), (*pointer)(void) = chosen; int api(void) { return pointer() + chosen(); }' \
        libdep.so -Wl,-z,lazy,-rpath,"$ORIGIN"
    program main '#include <dlfcn.h>
        int main(int n, char **v) { return ((int (*)(void))dlsym(dlopen(v[1], RTLD_LAZY), "api"))(); }'
    elfisolate fuse --private 'libdep*' libuser.so -o private.so
    elfisolate fuse --private 'libdep*' --keep chosen libuser.so -o exported.so
    for file in libuser.so private.so exported.so; do
        exits 2 "${RUN[@]}" ./main ./$file
    done
}
on_both_machines resolvers

# musl binds what it can at load, and the rest when a later library brings it.
on_musl
expected='171 171'
trial

# `check` knows which of a fused file's calls are not lazy.
fresh
clib libdep.so 'int later(void); int f(void) { return later(); }' -Wl,-z,now
clib libuser.so 'int f(void), getpid(void); int api(void) { return f() + getpid(); }' libdep.so -Wl,-z,lazy,-rpath,"$ORIGIN"
giver liblater.so later 7
opener
exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
fails ./opener local=out/libuser.so global=./liblater.so
exits 1 elfisolate check --strict ./opener --local out/libuser.so --global ./liblater.so
says later

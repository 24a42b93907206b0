#!/usr/bin/env bash
# What the loader made of a weak, a versioned, a protected and a UNIQUE symbol, it makes of it still.
source "$(dirname "$0")/../prelude.sh"
need ld.gold

HERE=-Wl,-rpath,$ORIGIN
# keeps EXPECTED COMMAND...   The command finds libuser.so by the library path.
keeps() {
    LD_LIBRARY_PATH=t prints "$@"
    exits 0 elfisolate fuse --private libdep.so t -o out
    rm out/libdep.so
    LD_LIBRARY_PATH=out prints "$@"
    fresh
}

# The part tests for a name that nothing defines, and the user has a call of it that it never makes.
opener
clib t/libdep.so '__attribute__((weak)) int absent(void); int f(void) { return absent ? 0 : 7; }'
clib t/libuser.so 'int f(void), absent(void); int api(void) { return f(); } int unused(void) { return absent(); }' t/libdep.so "$HERE" -Wl,-z,lazy
keeps 7 ./opener local=libuser.so api

# f@V2 has moved to the part's dependency since the user was linked.
opener
echo 'V1 { global: f; g; local: *; }; V2 { global: f; } V1;' > versions.map
both='int old(void) { return 1; } int new(void) { return 7; } __asm__(".symver old, f@V1"); __asm__(".symver new, f@@V2");'
clib t/libdep.so "$both int g(void) { return 0; }" -Wl,--version-script=versions.map
taker t/libuser.so 'f() + g()' t/libdep.so "$HERE"
clib t/libcore.so "$both" -Wl,--version-script=versions.map
giver t/libdep.so g 0 -Wl,--version-script=versions.map,--no-as-needed t/libcore.so "$HERE"
keeps 7 ./opener local=libuser.so api

# A protected function has its program's PLT entry for an address.
giver t/libdep.so f 7
clib t/libuser.so 'int f(void); __attribute__((visibility("protected"))) int own(void) { return f(); }
    int (*table[])(void) = {own}; int is_own(void *it) { return it == table[0]; }' t/libdep.so "$HERE" -fuse-ld=bfd
program main 'int own(void), is_own(void *), printf(const char *, ...); int main(void) { printf("%d", is_own(own)); }' \
    -fno-pie -no-pie -fuse-ld=gold t/libuser.so
keeps 1 ./main

# The user's UNIQUE symbol is its program's too, and so does not keep it loaded.
header='inline int &registry() { static int count; return count; }'
giver t/libdep.so f 1
cxxlib t/libuser.so -xc++ - -xnone t/libdep.so "$HERE" <<< "$header"'
    extern "C" int f(); static int calls; extern "C" int api() { registry()++; return calls += f(); }'
g++ -o main -rdynamic -xc++ - <<< "#include <cstdio>
    #include <dlfcn.h>
    $header"' int main() { while (registry() < 2) {
        void *user = dlopen("libuser.so", RTLD_NOW); printf("%d", ((int (*)())dlsym(user, "api"))()); dlclose(user); } }'
keeps 11 ./main

#!/usr/bin/env bash
# A lazy call to a part's IFUNC runs the resolver after the part's constructor, and with its thread's variables.
source "$(dirname "$0")/../prelude.sh"

opener
choice='static int slow(void) { return 1; } static int fast(void) { return 2; }
    static void *choose(void) { return is_fast ? fast : slow; } int f(void) __attribute__((ifunc("choose")));'
for state in 'static int is_fast; __attribute__((constructor)) static void start(void) { is_fast = 1; }' 'static __thread volatile int is_fast = 1;'; do
    clib libdep.so "$state $choice" -Wl,--hash-style=both
    taker libuser.so 'f()' libdep.so -Wl,-z,lazy,-rpath,"$ORIGIN"
    prints 2 ./opener local=./libuser.so api
    exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
    prints 2 ./opener local=out/libuser.so api
    same api "$(exports out/libuser.so)"
    exits 0 elfisolate rename --match api --tag x out/libuser.so -o again/
    prints 2 ./opener local=again/libuser.so api.x
    rm -r out again
done

# Bound at once, it chooses as it did then.
clib libdep.so "static volatile int is_fast = 1; $choice"
exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
lazy_and_eager 2 ./opener local=out/libuser.so api

# The resolver itself calls an IFUNC, which must be resolved by then.
clib libdep.so "static int yes(void) { return 1; } static void *inner(void) { return yes; }
    static int has_it(void) __attribute__((ifunc(\"inner\"))); ${choice/is_fast/has_it()}"
exits 0 elfisolate fuse --private libdep.so libuser.so -o nested/
lazy_and_eager 2 ./opener local=nested/libuser.so api

# It calls a function whose address is the PLT entry of a program, which is relocated last.
clib libdep.so "char *getenv(const char *); ${choice/is_fast/!getenv(\"SLOW\")} int g(void) { return f(); }" -Wl,-z,now
taker libuser.so 'g()' libdep.so -Wl,-rpath,"$ORIGIN"
program main '#include <stdlib.h>
    int api(void); int main(void) { void *volatile taken = getenv; return api(); }' -no-pie -fno-pie libuser.so
LD_LIBRARY_PATH=. exits 2 ./main
exits 0 elfisolate fuse --private libdep.so libuser.so -o eager/
LD_LIBRARY_PATH=eager exits 2 ./main
lint libuser.so eager/libuser.so
# That call does not become lazy when the result is linked into another file.
clib eager/libtop.so 'int api(void); int top(void) { return api(); }' eager/libuser.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --private libuser.so eager/libtop.so -o twice/
prints 2 ./opener local=twice/libtop.so top

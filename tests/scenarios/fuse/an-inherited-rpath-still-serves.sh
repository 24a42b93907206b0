#!/usr/bin/env bash
# A RUNPATH neither inherits nor is inherited. In a folder, a library must not count as found by its name alone.
source "$(dirname "$0")/../lookups/_fixtures.sh"

RPATH=-Wl,--disable-new-dtags,-rpath
inherited=("$RPATH,$ORIGIN/lib:$ORIGIN/far" "-Wl,-rpath-link,t/lib:t/far")
works() {
    lazy_and_eager 7 t/main
    exits 0 elfisolate fuse --private libdep.so t -o out
    no_warnings
    rm -r t out/lib/libdep.so
    lazy_and_eager 7 out/main
    fresh
}

# The part's RPATH serves its dependency's dependency, as OpenBLAS's does.
giver t/lib/libquad.so quad 7
clib t/lib/libfortran.so 'int quad(void); int g(void) { return quad(); }' t/lib/libquad.so
clib t/lib/libdep.so 'int g(void); int f(void) { return g(); }' t/lib/libfortran.so "$RPATH,$ORIGIN"
taker t/libuser.so 'f()' t/lib/libdep.so -Wl,-rpath,"$ORIGIN/lib"
printer t/main 'api()' t/libuser.so "$HERE"
works

# The user relies on the program's RPATH, and the part has a RUNPATH.
giver t/far/libfar.so g 3
giver t/lib/libdep.so f 4 "$HERE"
taker t/lib/libuser.so 'f() + g()' t/lib/libdep.so t/far/libfar.so
printer t/main 'api()' t/lib/libuser.so "${inherited[@]}"
works

# The part relies on it, for a library that it needs and for one that it opens.
for body in 'int g(void); int f(void) { return g(); }' '#include <stdlib.h>
    int f(void) { return call_in(getenv("FAR"), "g"); }'; do
    export FAR=libfar.so
    giver t/far/libfar.so g 7
    seeker t/lib/libdep.so "$body" -Wl,--as-needed t/far/libfar.so
    taker t/lib/libuser.so 'f()' t/lib/libdep.so "$HERE"
    printer t/main 'api()' t/lib/libuser.so "${inherited[@]}"
    works
done

# Otherwise the user keeps its RUNPATH, which LD_LIBRARY_PATH can override.
giver t/lib/libdep.so f 7 "$RPATH,$ORIGIN"
taker t/lib/libuser.so 'f()' t/lib/libdep.so "$HERE"
exits 0 elfisolate fuse --private libdep.so t -o out
same "$ORIGIN" "$(dynamic RUNPATH out/lib/libuser.so)"

# The part's path would lead the user's dlopen to another zlib than the system's.
fresh
giver t/other/libz.so.1 zlibVersion 0
giver t/lib/libdep.so f 0 -Wl,-rpath,"$ORIGIN/../other"
seeker t/lib/libuser.so 'int f(void); int api(void) { return f() + !!call_in("libz.so.1", "zlibVersion"); }' t/lib/libdep.so "$HERE"
printer t/main 'api()' t/lib/libuser.so -Wl,-rpath,"$ORIGIN/lib"
prints 1 t/main
refuses 1 elfisolate fuse --private libdep.so t -o out
says other/libz.so.1
exits 0 elfisolate fuse --private libdep.so t -o out --allow other-library
prints 0 out/main

# A named user's output finds the part's libraries from the input's place too.
fresh
giver t/blas/libblas.so g 7
clib t/vendor/lib/libdep.so 'int g(void); int f(void) { return g(); }' t/blas/libblas.so -Wl,-rpath,"$ORIGIN/../../blas"
taker t/lib/libuser.so 'f()' t/vendor/lib/libdep.so -Wl,-rpath,"$ORIGIN/../vendor/lib"
printer t/main 'api()' t/lib/libuser.so -Wl,-rpath,"$ORIGIN/lib"
exits 0 elfisolate fuse --private libdep.so t/lib/libuser.so -o out/
cp out/libuser.so t/lib
lazy_and_eager 7 t/main

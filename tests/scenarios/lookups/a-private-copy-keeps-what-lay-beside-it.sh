#!/usr/bin/env bash
# A backend that it opens is still found. Data that it cannot take along refuses the edit.
source "$(dirname "$0")/_fixtures.sh"

giver dep/libbackend.so backend 7
seeker dep/libdep.so 'int api(void) { return call_in("libbackend.so", "backend"); }' "$HERE"
printer t/main 'api()' dep/libdep.so -Wl,-rpath,"$PWD/dep"
exits 0 elfisolate hide --private 'libdep*' t -o out
lazy_and_eager 7 out/main

mkdir dep/tables && printf A > dep/tables/one.dat
seeker dep/libdep.so 'int api(void) { FILE *f = fopen(beside("tables/one.dat"), "r"); return f ? fgetc(f) : -1; }'
prints 65 t/main
refuses 1 elfisolate hide --private 'libdep*' t -o lost
says tables/one.dat
exits 0 elfisolate hide --private 'libdep*' t -o lost --allow file-not-found
prints -1 lost/main

# Within the inputs it stays where it is.
cp -r dep t/dep
printer t/main 'api()' dep/libdep.so -Wl,-rpath,"$ORIGIN/dep"
exits 0 elfisolate hide --private 'libdep*' t -o whole
lazy_and_eager 65 whole/main

# oneTBB joins its allocator's name to its own folder, though its search path leads there too.
fresh
giver dep/libdepmalloc.so backend 7
for way in 'call_in("libdepmalloc.so", "backend")' 'call_in(names[at], "backend")' 'call_in(beside("libdepmalloc.so"), "backend")'; do
    seeker dep/libdep.so "const char *names[] = {\"libdepmalloc.so\"}; int at; int api(void) { return $way; }" "$HERE"
    printer t/main 'api()' dep/libdep.so -Wl,-rpath,"$PWD/dep"
    rm -rf out
    run elfisolate hide --private 'libdep.*' t -o out
    [[ $way = *beside* ]] || lazy_and_eager 7 out/main
done
same 1 "$STATUS"
says 'may look for libdepmalloc.so from its own folder'
exits 0 elfisolate hide --private 'libdep.*' t -o out --allow file-not-found
prints -2 out/main

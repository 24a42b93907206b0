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

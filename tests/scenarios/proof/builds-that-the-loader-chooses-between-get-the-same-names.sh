#!/usr/bin/env bash
# No load takes gpu/libdep.so, but LD_LIBRARY_PATH may. And the first libdep.so serves every plugin that asks for one.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

HERE=-Wl,-rpath,$ORIGIN
for selection in --prefix=ap --private=libdep.so; do
    fresh
    giver t/libdep.so api 1
    giver t/gpu/libdep.so api 2
    shows t/main 'api()' t/libdep.so "$HERE"
    exits 0 elfisolate hide $selection t -o out
    same 0 "$(exports out/gpu/* | count -x api)"
    lazy_and_eager 1 out/main
    LD_LIBRARY_PATH=out/gpu lazy_and_eager 2 out/main
done

# They have no SONAME, and so many functions that they look like separate copies.
fresh
opener
for folder in a b; do
    mkdir -p t/$folder
    printf 'int dep_%s(void) { return 7; }' {a..t} | gcc -shared -fPIC -o t/$folder/libdep.so -xc -
    clib t/$folder/plugin$folder.so "int dep_c(void); int $folder(void) { return dep_c(); }" -Lt/$folder -ldep "$HERE"
done
exits 0 elfisolate hide --prefix dep_ t -o out
lazy_and_eager '7 7' ./opener local=out/a/plugina.so a local=out/b/pluginb.so b

# Real copies get their tags by their names, in whatever order those are given.
fresh
for name in a b; do clib lib$name.so "$(printf 'int dep_%s(void) { return 7; }' {a..t}) int $name;"; done
exits 0 elfisolate rename --prefix dep_ --tag x liba.so libb.so -o one/
exits 0 elfisolate rename --prefix dep_ --tag x libb.so liba.so -o other/
diff -r one other

# A plugin that lacks what the program imports cannot stand in for the library of its name.
fresh
opener
giver t/libdep.so api 1
giver t/plugins/libdep.so other 5
shows t/main 'api()' t/libdep.so "$HERE"
exits 0 elfisolate hide --private libdep.so t -o out
lazy_and_eager 5 ./opener local=out/plugins/libdep.so other

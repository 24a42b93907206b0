#!/usr/bin/env bash
# No path of the module's own leads to its libz, and the system has one too.
source "$(dirname "$0")/../prelude.sh"

# module NAME   It needs PREFIX's libz and libkept, and its RPATH leads nowhere.
module() {
    giver "$PREFIX/libz.so.1" zlibCompileFlags 7
    giver "$PREFIX/libkept.so" kept 10
    clib "$1" 'int zlibCompileFlags(void), kept(void); int PyInit_m(void) { return zlibCompileFlags() + kept(); }' \
        "$PREFIX"/lib{z.so.1,kept.so} -Wl,--disable-new-dtags,-rpath,"$ORIGIN/nowhere"
}

# conda's Python has an RPATH, and is no input.
package=env/lib/python3.12/site-packages/pkg
PREFIX=env/lib module $package/m.abi3.so
opener -Wl,--disable-new-dtags,-rpath,"$ORIGIN/../lib"
mkdir env/bin
mv opener env/bin/python3.12
prints 17 env/bin/python3.12 local=$package/m.abi3.so PyInit_m
exits 0 elfisolate hide --private 'libz.so*' --strict --in-place $package
lazy_and_eager 17 env/bin/python3.12 local=$package/m.abi3.so PyInit_m

# So does the library that the module brings.
rm $package/*
PREFIX=env/lib module $package/libvendored.so
exits 0 elfisolate hide --private 'libz.so*' --strict --in-place $package
lazy_and_eager 17 env/bin/python3.12 local=$package/libvendored.so PyInit_m

# A RUNPATH would cut it off.
rm $package/*
clib $package/m.abi3.so 'int kept(void); int PyInit_m(void) { return kept(); }' env/lib/libkept.so
exits 0 elfisolate set-runpath --add /none --strict --in-place $package
lazy_and_eager 10 env/bin/python3.12 local=$package/m.abi3.so PyInit_m

# PyInstaller's launcher puts _internal/ on LD_LIBRARY_PATH.
opener
for edit in 'hide --private libz.so.1' 'set-soname --suffix x --only libz.so.1'; do
    rm -rf app
    giver app/_internal/libpython3.12.so.1.0 Py_Initialize 0
    PREFIX=app/_internal module app/_internal/lib-dynload/m.so
    # shellcheck disable=SC2086
    exits 0 elfisolate $edit --in-place app
    LD_LIBRARY_PATH=app/_internal lazy_and_eager 17 ./opener local=app/_internal/lib-dynload/m.so PyInit_m
done

# Nothing says that any other folder above a module is searched.
rm -r app
giver app/libz.so.1 zlibCompileFlags 7
clib app/sub/m.so 'int zlibCompileFlags(void); int api(void) { return zlibCompileFlags(); }' app/libz.so.1
flags=$(./opener local=app/sub/m.so api)
differ 7 "$flags"
exits 0 elfisolate hide --private libz.so.1 --in-place app
lazy_and_eager "$flags" ./opener local=app/sub/m.so api

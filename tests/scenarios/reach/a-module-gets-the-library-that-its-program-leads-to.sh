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

# PyInstaller's launcher puts _internal/ on LD_LIBRARY_PATH.
opener
for edit in 'hide --private libz.so.1' 'set-soname --suffix x --only libz.so.1'; do
    rm -rf app
    PREFIX=app/_internal module app/_internal/lib-dynload/m.so
    # shellcheck disable=SC2086
    exits 0 elfisolate $edit --in-place app
    LD_LIBRARY_PATH=app/_internal lazy_and_eager 17 ./opener local=app/_internal/lib-dynload/m.so PyInit_m
done

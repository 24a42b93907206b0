#!/usr/bin/env bash
# conda moves site-packages/ to lib/python3.N/, so a search path means another folder than in the package.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need bzip2

# installed FOLDER   Lays it out in env/ as conda does.
installed() {
    rm -rf env
    cp -a "$1" env
    mkdir -p env/lib/python3.12
    mv env/site-packages env/lib/python3.12
}

opener
giver outside/libdep.so.1 f 7
giver p/lib/libown.so.1 g 1
taker p/site-packages/u/ext.so 'f() + g()' outside/libdep.so.1 p/lib/libown.so.1 -Wl,-rpath,"$ORIGIN/../../.."
program p/bin/tool 'int f(void); int main(void) { return f(); }' outside/libdep.so.1
manifests write-conda p u
edit_index p '.noarch = "python"'
tar cjf u-1-0.tar.bz2 -C p info site-packages lib bin
installed p
prints 8 env LD_LIBRARY_PATH=outside ./opener local=env/lib/python3.12/site-packages/u/ext.so api

exits 0 elfisolate check --library-path outside u-1-0.tar.bz2
exits 0 elfisolate hide --private 'libdep*' --library-path outside u-1-0.tar.bz2
says u-1-0.tar.bz2/site-packages/u/ext.so
tar xf isolated/u-1-0.tar.bz2 --one-top-level=q
exits 0 elfisolate hide --private 'libdep*' --library-path outside --in-place p
for edited in q p; do
    manifests verify-conda $edited
    installed $edited
    lazy_and_eager 8 ./opener local=env/lib/python3.12/site-packages/u/ext.so api
    exits 7 env/bin/tool
done

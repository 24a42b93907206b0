#!/usr/bin/env bash
# libhost.so both needs libdep.so.1 and opens it. It must get the same copy either way.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need zip unzip

opener
clib outside/libdep.so.1 'int next(void) { static int calls; return ++calls; }'
clib w/x/libhost.so '#include <dlfcn.h>
    int next(void);
    int host(void) { next(); return dlopen("libdep.so.1", RTLD_NOW) ? next() : -1; }' \
    outside/libdep.so.1 -ldl -Wl,-rpath,"$ORIGIN"
cp -a w/x loose
cp -a w/x taken
pack_wheel w linux_x86_64
hide=(elfisolate hide --private 'libdep*' --tag own --library-path outside)

exits 0 "${hide[@]}" w/x -o folder
exits 0 "${hide[@]}" --in-place loose/libhost.so
exits 0 "${hide[@]}" x-1-*.whl
cp isolated/*.whl first.zip
exits 0 "${hide[@]}" --in-place isolated/*.whl
cmp first.zip isolated/*.whl
unzip -q isolated/*.whl -d wheel
manifests verify-record wheel/x-1.dist-info | grep -x x/libdep.so.1
for folder in folder loose wheel/x; do
    lazy_and_eager 2 ./opener local=$folder/libhost.so host
    rm $folder/libdep.so.1
    prints -1 ./opener local=$folder/libhost.so host
done

mkdir taken/libdep.so.1
exits 0 "${hide[@]}" --in-place taken --force
test -d taken/libdep.so.1

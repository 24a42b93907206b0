#!/usr/bin/env bash
# Under musl neither versions nor RTLD_DEEPBIND count, and a RUNPATH is inherited.
source "$(dirname "$0")/../prelude.sh"
need musl-gcc

export CC=musl-gcc
opener
for n in 1 2; do
    echo "V$n { *; };" > script
    clib lib$n.so "int f(void) { return $n; } int g(void) { return f(); }" \
        -Wl,--version-script=script,--no-as-needed -lc
done
prints 2 ./opener global=./lib2.so deep=./lib1.so g
exits 1 elfisolate check --bindings opener --global lib2.so --deepbind lib1.so
says $'lib1.so\tlib2.so\tf'

clib d/libleaf.so 'int leaf;'
clib d/libmid.so 'extern int leaf; int *mid = &leaf;' d/libleaf.so
clib libtop.so 'int top;' -Wl,--no-as-needed d/libmid.so -Wl,--enable-new-dtags,-rpath,"$ORIGIN/d"
./opener local=./libtop.so
elfisolate check opener --local libtop.so

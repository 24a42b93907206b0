#!/usr/bin/env bash
# The usual chain libk.so -> libk.so.1 -> libk.so.1.2, renamed where it lies.
source "$(dirname "$0")/../prelude.sh"

kinds libk.so.1 1
mv libk.so.1 libk.so.1.2
ln -s libk.so.1.2 libk.so.1
ln -s libk.so.1 libk.so
gcc "$T/kinds/program.c" libk.so -Wl,-rpath,"$ORIGIN" -o user
kinds libother.so 2

refuses 1 elfisolate set-soname --suffix x --in-place libk.so
says user 'would no longer load'
refuses 2 elfisolate set-soname --name libz.so libk.so libother.so
says --only

elfisolate set-soname --suffix x --only 'libk*' --in-place libk.so user libother.so
prints 1 ./user
same 'libk-x.so.1.2> libk-x.so.1>libk-x.so.1.2 libk.so>libk-x.so.1 libother.so>' \
    "$(find lib* -printf '%p>%l\n' | LC_ALL=C sort | xargs)"

# An older build with the same SONAME lies beside the one that the link leads to.
fresh
opener
for version in 1 2; do
    giver t/libq.so.0 f $version
    mv t/libq.so.0 t/libq.so.$version.5
done
ln -s libq.so.2.5 t/libq.so.0
taker t/user.so 'f()' t/libq.so.0 -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate set-soname --suffix x --in-place t
lazy_and_eager 2 ./opener local=t/user.so api

#!/usr/bin/env bash
# libtop.so needs libmid.so, which finds libleaf.so through the RPATH that it inherits.
source "$(dirname "$0")/../prelude.sh"

opener
giver deps/libleaf.so leaf 4
clib deps/libmid.so 'int leaf(void); int mid(void) { return leaf(); }' deps/libleaf.so
clib libtop.so 'int mid(void); int top(void) { return mid(); }' deps/libmid.so \
    -Wl,--disable-new-dtags,-rpath,"$ORIGIN/deps"

exits 0 elfisolate set-runpath --add /x libtop.so -o out.so
no_warnings
exits 0 elfisolate set-runpath --clear libtop.so -o out.so
says warning libmid.so

# A RUNPATH is not inherited.
exits 0 elfisolate set-runpath --runpath libtop.so -o out.so
says warning libleaf.so
exits 3 ./opener local=./out.so
says libleaf.so

exits 0 elfisolate set-needed --remove libmid.so libtop.so -o out.so
says warning 'loses libmid.so'
exits 0 elfisolate set-needed --add libnone.so libtop.so -o out.so
says warning 'libnone.so is not found'

#!/usr/bin/env bash
# An output in another folder gains an entry that leads back, if it found something through $ORIGIN.
source "$(dirname "$0")/../prelude.sh"

opener
giver p/deps/libleaf.so leaf 4
clib p/deps/libmid.so 'int leaf(void); int mid(void) { return leaf(); }' p/deps/libleaf.so
clib p/libtop.so 'int mid(void); int dep_x; int top(void) { return mid(); }' p/deps/libmid.so \
    -Wl,--disable-new-dtags,-rpath,"$ORIGIN/deps"
kinds p/libalone.so 1 -Wl,-rpath,"$ORIGIN/deps"

cp p/libtop.so .
exits 3 ./opener local=./libtop.so
says libmid.so

exits 0 elfisolate hide --prefix dep_ p/libtop.so p/libalone.so
says 'search path gains'
prints 4 ./opener local=isolated/libtop.so top
prints "$ORIGIN/deps:$ORIGIN/../p/deps" dynamic RPATH isolated/libtop.so
prints "$ORIGIN/deps" dynamic RUNPATH isolated/libalone.so

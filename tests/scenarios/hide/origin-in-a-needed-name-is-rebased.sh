#!/usr/bin/env bash
# DT_NEEDED may itself start with $ORIGIN, which means another folder in a copy.
source "$(dirname "$0")/../prelude.sh"

opener
giver p/libleaf.so leaf 4 -Wl,-soname,"$ORIGIN/libleaf.so"
clib p/libtop.so 'int leaf(void), dep_x; int top(void) { return leaf(); }' p/libleaf.so

cp p/libtop.so .
exits 3 ./opener local=./libtop.so
says libleaf.so

elfisolate hide --prefix dep_ p/libtop.so
prints 4 ./opener local=isolated/libtop.so top
elfisolate hide --match leaf p/libtop.so p/libleaf.so
prints 4 ./opener local=isolated/libtop.so top

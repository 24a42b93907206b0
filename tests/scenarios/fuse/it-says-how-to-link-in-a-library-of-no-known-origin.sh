#!/usr/bin/env bash
# No catalogue says that libdep is dep_'s own library, so the user must.
source "$(dirname "$0")/../prelude.sh"

opener
giver tree/libdep.so.1 dep_value 7
clib tree/libx.so 'int dep_value(void); int api(void) { return dep_value(); }' tree/libdep.so.1 -Wl,-rpath,"$ORIGIN"
tar cf tree.tar tree

exits 0 elfisolate fuse --prefix dep_ tree -o unfused
says 'nothing is linked in' --private
refuses 1 elfisolate fuse --prefix dep_ --into libx.so tree.tar
says 'from tree.tar/tree/libdep.so.1' '--private libdep.so.1'
refuses 1 elfisolate fuse --prefix dep_ tree/libx.so
says '--private libdep.so.1'

exits 0 elfisolate fuse --prefix dep_ --private libdep.so.1 tree/libx.so
rm -r tree
lazy_and_eager 7 ./opener local=isolated/libx.so api

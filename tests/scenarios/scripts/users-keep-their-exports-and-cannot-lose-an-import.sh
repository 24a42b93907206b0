#!/usr/bin/env bash
# A script applies to the library, and its user in the set follows to the new node.
source "$(dirname "$0")/../prelude.sh"

opener
kinds libk.so 1
clib libuser.so 'int probe(void); int use(void) { return probe(); }' libk.so -Wl,-rpath,"$ORIGIN"

echo 'V { global: dep_data; local: *; };' > script
refuses 1 elfisolate apply-script script libk.so libuser.so
says libuser.so 'local in libk.so: probe'

echo 'V { global: probe; local: *; };' > script
elfisolate apply-script script libk.so libuser.so
exits 0 readelf -V isolated/libuser.so
says 'Name: V '
lazy_and_eager 1 ./opener local=isolated/libuser.so use

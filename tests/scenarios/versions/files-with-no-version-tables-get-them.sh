#!/usr/bin/env bash
# Without libc, neither the library nor its user has any version table to extend.
source "$(dirname "$0")/../prelude.sh"

opener
clib liba.so 'int a(void) { return 6; } int other(void) { return 0; }' -nostdlib
clib libb.so 'int a(void); int b(void) { return a(); }' -nostdlib liba.so -Wl,-rpath,"$ORIGIN"
exits 0 readelf -SW liba.so libb.so
lacks gnu.version

exits 0 elfisolate add-version --node A_1 --match a liba.so libb.so
lacks 'no longer load'
prints $'a@@A_1\nother' exports isolated/liba.so
exits 0 readelf -V isolated/libb.so
says 'File: liba.so' 'Name: A_1'
lint liba.so isolated/liba.so
lint libb.so isolated/libb.so
lazy_and_eager 6 ./opener local=isolated/libb.so b

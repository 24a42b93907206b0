#!/usr/bin/env bash
# What clashes with another build of the same library is its API. That is bound to itself, and stays exported.
source "$(dirname "$0")/../prelude.sh"

opener
for n in 1 2; do
    clib $n/libcomgr.so.$n "int api(void) { return $n; } int calls(void) { return api(); }"
done
clib libfar.so 'int far;'
refuses 1 elfisolate hide --against libfar.so 1/libcomgr.so.1
says 'nothing is selected'
prints 2 ./opener global=2/libcomgr.so.2 local=1/libcomgr.so.1 calls

elfisolate hide --against 2/libcomgr.so.2 1/libcomgr.so.1
same 1 "$(exports isolated/libcomgr.so.1 | count -x api)"
prints 1 ./opener global=2/libcomgr.so.2 local=isolated/libcomgr.so.1 calls

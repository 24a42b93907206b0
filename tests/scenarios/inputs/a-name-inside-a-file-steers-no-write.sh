#!/usr/bin/env bash
# Outputs are named after SONAMEs, and this one leads two folders up.
source "$(dirname "$0")/../prelude.sh"

opener
mkdir -p a/b/c
cd a/b/c
kinds ../../libk.so 1 -Wl,-soname,../../libk.so
clib libuser.so 'int probe(void); int use(void) { return probe(); }' ../../libk.so

elfisolate hide --private '*libk*' --tag t libuser.so
elfisolate set-soname --suffix s ../../libk.so
rm ../../libk.so
cd ../../..
same 'a/b/c/isolated/libk-s.so a/b/c/isolated/libk-t.so a/b/c/isolated/libuser.so a/b/c/libuser.so' \
    "$(find a -type f | LC_ALL=C sort | xargs)"
prints 1 ./opener local=a/b/c/isolated/libuser.so use

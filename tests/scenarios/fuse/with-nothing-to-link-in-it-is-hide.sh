#!/usr/bin/env bash
# A static LLVM is hidden, to the same bytes.
source "$(dirname "$0")/../prelude.sh"

mkdir tree
static_user a 1
cp liba.so tree
for input in liba.so tree; do
    elfisolate hide --origin llvm $input -o hidden/
    elfisolate fuse --origin llvm $input -o fused/
done
diff -r hidden fused
fails cmp liba.so fused/tree/liba.so
refuses 1 elfisolate fuse --origin zstd liba.so
says 'nothing is selected'

#!/usr/bin/env bash
# The same library in another folder gets the same tag, and another user of the same LLVM gets another.
source "$(dirname "$0")/../prelude.sh"

tag_of() { elfisolate hide --origin llvm "$1" -o "$2/" --json | jq -er '.tags[0]'; }

shared_llvm x 1
shared_user x a
shared_user x b -DOPTION
cp -r x y

tag=$(tag_of x/liba.so 1)
same "$tag" "$(tag_of y/liba.so 2)"
diff -r 1 2
differ "$tag" "$(tag_of x/libb.so 3)"

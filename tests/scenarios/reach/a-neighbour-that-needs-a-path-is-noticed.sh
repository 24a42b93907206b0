#!/usr/bin/env bash
# libu.so needs $ORIGIN/libl.so, so it would no longer load if that file were renamed.
source "$(dirname "$0")/../prelude.sh"

giver libl.so f 1 -Wl,-soname,"$ORIGIN/libl.so"
taker libu.so 'f()' libl.so
giver libl.so f 1

refuses 1 elfisolate set-soname --suffix x --in-place libl.so
says libu.so 'would no longer load'

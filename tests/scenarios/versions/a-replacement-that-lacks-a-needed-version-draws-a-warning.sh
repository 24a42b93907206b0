#!/usr/bin/env bash
# With --default-symver, each library's node is its SONAME.
source "$(dirname "$0")/../prelude.sh"

giver liba.so f 1 -Wl,--default-symver
giver libb.so f 1 -Wl,--default-symver
taker libu.so 'f()' liba.so -Wl,-rpath,"$PWD"

exits 0 elfisolate set-needed --replace liba.so=libb.so libu.so
says 'version liba.so, which libb.so lacks'

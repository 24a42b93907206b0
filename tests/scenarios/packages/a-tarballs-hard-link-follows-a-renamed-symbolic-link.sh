#!/usr/bin/env bash
# tar stores t/z as a hard link to t/libx.so.1, a name that the edit changes.
source "$(dirname "$0")/../prelude.sh"

giver t/libx.so.1.2 f 1 -Wl,-soname,libx.so.1
ln -s libx.so.1.2 t/libx.so.1
ln -P t/libx.so.1 t/z
tar --sort=name -cf t.tar t

elfisolate set-soname --suffix y t.tar
tar -C isolated -xf isolated/t.tar
prints libx-y.so.1 dynamic SONAME isolated/t/z

#!/usr/bin/env bash
# The links are absolute, so they lead to the library only once the tree is installed.
source "$(dirname "$0")/../prelude.sh"

giver t/opt/x-1/lib/libdep.so.1 f 7
mkdir -p t/usr/lib
ln -s /opt/x-1 t/opt/x
ln -s /opt/x/lib/libdep.so.1 t/usr/lib/absolute
ln -s ../../opt/x/lib/libdep.so.1 t/usr/lib/relative
ln -s ../../opt/x/lib/libdep.so.1 t/usr/outside
tar cf t.tar -C t .
exits 0 elfisolate set-soname --suffix new --in-place t t.tar
mkdir unpacked
tar xf t.tar -C unpacked
for tree in t unpacked; do
    [ -f $tree/opt/x-1/lib/libdep-new.so.1 ]
    same ../../opt/x/lib/libdep.so.1 "$(readlink $tree/usr/outside)"
    same /opt/x/lib/libdep-new.so.1 "$(readlink $tree/usr/lib/absolute)"
    same ../../opt/x/lib/libdep-new.so.1 "$(readlink $tree/usr/lib/relative)"
done

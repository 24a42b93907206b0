#!/usr/bin/env bash
# No relative path leads into an archive from outside it, or from a wheel's scripts to its packages.
source "$(dirname "$0")/../prelude.sh"
need zip

giver sys/libdep.so f 1
taker a/mod.so 'f()' sys/libdep.so -Wl,-rpath,"$PWD/sys"
cp a/mod.so loose.so
cp -r a b
tar cf a.tar a
tar cf b.tar b
mkdir -p a-1.data/scripts a-1.dist-info
cp a/mod.so a-1.data/scripts/tool
touch a-1.dist-info/RECORD
zip -qr a-1.whl a a-1.*

is_unreachable() {
    refuses 1 elfisolate hide --private 'libdep*' "$@"
    says 'no relative path' 'a run of its own'
}
is_unreachable a.tar loose.so
is_unreachable loose.so a.tar
is_unreachable a-1.whl

exits 0 elfisolate hide --private 'libdep*' a.tar b.tar
says b.tar/b/mod.so 'in another archive'

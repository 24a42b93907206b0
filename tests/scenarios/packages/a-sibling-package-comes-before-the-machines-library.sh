#!/usr/bin/env bash
# The build machine has a libdep.so.1 of its own, as it may have the libcurl of the packages that it edits.
source "$(dirname "$0")/../prelude.sh"
need dpkg-deb

giver dep/usr/lib/libdep.so.1 f 7
giver machine/libdep.so.1 f 1
program app/usr/bin/app 'int f(void); int main(void) { return f(); }' dep/usr/lib/libdep.so.1
for name in dep app; do
    mkdir $name/DEBIAN
    printf '%s\n' "Package: $name" 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: none' > $name/DEBIAN/control
    dpkg-deb -b --root-owner-group $name $name.deb > /dev/null
done
exits 0 elfisolate set-soname --suffix x --library-path machine app.deb dep.deb -o out/
for name in dep app; do dpkg-deb -x out/$name.deb root; done
exits 7 env LD_LIBRARY_PATH=root/usr/lib root/usr/bin/app

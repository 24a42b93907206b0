#!/usr/bin/env bash
# A library, its development files and its user are three Debian packages. All follow its new SONAME.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need dpkg-deb

# builds FOLDER   Its packages are unpacked together, and serve a build by -ldep, by the .pc file and by libuser.
builds() {
    local deb flags
    rm -rf root
    for deb in "$1"/*.deb; do dpkg-deb --extract "$deb" root; done
    for flags in -ldep "$(sed 's/Libs: //' root/usr/lib/pkgconfig/dep.pc)"; do
        program app 'int f(void), api(void); int main(void) { return f() + api(); }' -Lroot/usr/lib "$flags" \
            -l:libuser.so.1 -Wl,-rpath,"$PWD/root/usr/lib"
        exits 14 ./app
    done
}

giver libdep1/usr/lib/libdep.so.1 f 7
taker libuser1/usr/lib/libuser.so.1 'f()' libdep1/usr/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN"
mkdir -p libdep-dev/usr/lib/pkgconfig
ln -s libdep.so.1 libdep-dev/usr/lib/libdep.so
ln -s /usr/lib/libdep.so.1 libdep-dev/usr/lib/absolute.so
echo 'Libs: -l:libdep.so.1' > libdep-dev/usr/lib/pkgconfig/dep.pc
control libdep1 libdep1
control libdep-dev libdep-dev 'Depends: libdep1 (= 2)'
control libuser1 libuser1 'Depends: libdep1 (>= 1)'
echo 'libdep 1 libdep1 (>= 1), libdep1 (<< 3)' > libdep1/DEBIAN/shlibs
printf 'libdep.so.1 libdep1 #MINVER#\n f@Base 1\n' > libdep1/DEBIAN/symbols
for name in lib*; do dpkg-deb --root-owner-group -Znone --build "$name" > /dev/null; done
builds .

exits 0 elfisolate set-soname --suffix x --only 'libdep*' --strict ./*.deb
builds isolated
prints /usr/lib/libdep-x.so.1 readlink root/usr/lib/absolute.so
# Version 2 is the first that has the new name.
prints 'libdep1 (>= 1), libdep1 (>= 2)' dpkg-deb --field isolated/libuser1.deb Depends
prints 'libdep1 (= 2)' dpkg-deb --field isolated/libdep-dev.deb Depends
prints 'libdep-x 1 libdep1 (>= 2), libdep1 (<< 3)' dpkg-deb --info isolated/libdep1.deb shlibs
prints $'libdep-x.so.1 libdep1 #MINVER#\n f@Base 2' dpkg-deb --info isolated/libdep1.deb symbols

# So it is the first with a new version node.
exits 0 elfisolate add-version --node DEP_2 --match f libdep1 libuser1 -o node
grep -qx 'Depends: libdep1 (>= 1), libdep1 (>= 2)' node/libuser1/DEBIAN/control
grep -qF 'libdep 1 libdep1 (>= 2)' node/libdep1/DEBIAN/shlibs

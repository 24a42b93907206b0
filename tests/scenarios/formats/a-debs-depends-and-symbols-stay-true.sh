#!/usr/bin/env bash
# Depends gains what dpkg's database says of a copy, its copyright file comes along, and dpkg-gensymbols agrees.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need dpkg-deb dpkg-gensymbols

# in_root DEB...
in_root() { dpkg --root="$PWD/root" --log=/dev/null --force-not-root --install "$@"; }

payload p/usr/lib
mkdir -p more/usr/lib dep/usr/{lib,share/doc/libdep1} root/var/lib/dpkg
mv outside/libmore.so.1 more/usr/lib
mv outside/libdep.so.1 dep/usr/lib
echo 'do as you like' > dep/usr/share/doc/libdep1/copyright
control more libmore1
echo 'libmore 1 libmore1' > more/DEBIAN/shlibs
control dep libdep1 'Depends: libmore1 (>= 1.5)'
control p top $'Depends: libdep1,\n libmore1'
for package in more dep p; do dpkg-deb --root-owner-group --build $package > /dev/null; done
exits 0 in_root more.deb dep.deb

for command in hide fuse; do
    exits 0 elfisolate $command --private 'libdep*' --library-path root/usr/lib p.deb
    no_warnings
    prints 'libdep1, libmore1, libmore1 (>= 1.5)' dpkg-deb --field isolated/p.deb Depends
    exits 0 in_root isolated/p.deb
    (cd root && md5sum --quiet -c var/lib/dpkg/info/top.md5sums)
    grep -q copyright.libdep1 root/var/lib/dpkg/info/top.md5sums
    prints 'do as you like' cat root/usr/share/doc/top/copyright.libdep1
    exits 0 elfisolate inspect isolated/p.deb
    says 'libdep.so.1 from pkg:deb/debian/libdep1@2'
    exits 0 dpkg --root="$PWD/root" --log=/dev/null --force-not-root --purge top
done

# What the package asks for already may be too little, or only one of two.
echo 'libmore 1 libmore1 (>= 1.5)' > root/var/lib/dpkg/info/libmore1.shlibs
# A package for another machine has a library of that name too.
echo 'libmore 1 libmore1:arm64' > root/var/lib/dpkg/info/libmore1-arm64-cross.shlibs
# depends_after OLD ARGUMENT...   Prints Depends after an edit of p/.
depends_after() {
    rm -rf out
    control p top "Depends: $1"
    elfisolate "${@:2}" --library-path root/usr/lib p -o out > /dev/null
    sed -n 's/^Depends: //p' out/DEBIAN/control
}
sed -i '/^Depends: libmore1/d' root/var/lib/dpkg/status
for edit in 'hide --private libdep.so.1' 'set-needed --add libmore.so.1'; do
    read -ra edit <<< "$edit"
    for old in 'libmore1 (>= 1.0)' 'libmore1 | other'; do
        prints "$old, libmore1 (>= 1.5)" depends_after "$old" "${edit[@]}"
    done
    prints 'libmore1 (>= 1.10-1)' depends_after 'libmore1 (>= 1.10-1)' "${edit[@]}"
    prints 'aa, bb (>= 1:2~b) | cc:any' depends_after aa "${edit[@]}" --depends 'libmore.so.1=bb (>= 1:2~b) | cc:any'
    refuses 2 elfisolate "${edit[@]}" --library-path root/usr/lib --depends 'libmore.so.1=libmore1 >= 1.5' p.deb
    says 'PACKAGE (>= VERSION)'
done

clib s/usr/lib/libs.so.1 'int api(void) { return 1; } int inner(void) { return 2; } int other(void) { return 3; }'
control s libs1
printf 'libs.so.1 libs1 #MINVER#\n api@Base 1\n inner@Base 1\n other@Base 1\n' > s/DEBIAN/symbols
agrees() { dpkg-gensymbols -c4 -plibs1 -v2 -Ps -es/usr/lib/libs.so.1 -I"$1" -Ogenerated; }
cp s/DEBIAN/symbols old
exits 0 agrees old
exits 0 elfisolate hide --match inner --in-place s
exits 0 elfisolate add-version --node S_1 --match api --in-place s/usr/lib/libs.so.1
fails agrees old
exits 0 agrees s/DEBIAN/symbols
prints $'libs.so.1 libs1 #MINVER#\n S_1@S_1 2\n api@S_1 2\n other@Base 1' cat s/DEBIAN/symbols

#!/usr/bin/env bash
# md5sums, Installed-Size, shlibs and symbols follow, under each compression, and dpkg unpacks the result.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need dpkg-deb

# kibibytes FOLDER   Each file rounded up, and each link as one, as dpkg-gencontrol counts.
kibibytes() { find "$1/usr" ! -type d -printf '%s\n' | awk '{ sum += int(($1 + 1023) / 1024) } END { print sum }'; }

opener
payload p/usr/lib
mkdir p/DEBIAN
printf 'Package: top\nVersion: 1\nArchitecture: all\nMaintainer: none\nInstalled-Size: %s\nDescription: top\n' \
    "$(kibibytes p)" > p/DEBIAN/control
(cd p && md5sum usr/lib/libtop.so.1.0 > DEBIAN/md5sums)
printf 'libtop 1 top (>= 1)\nlibother 1 top\n' > p/DEBIAN/shlibs
printf 'libtop.so.1 top #MINVER#\n top@Base 1\n' > p/DEBIAN/symbols

for compression in xz zstd gzip none; do
    dpkg-deb -Z$compression --root-owner-group --build p top.deb > /dev/null
    exits 0 elfisolate hide --private 'libdep*' --tag own --library-path outside --depends 'libmore.so.1=more (>= 1)' top.deb
    prints 'more (>= 1)' dpkg-deb --field isolated/top.deb Depends
    exits 0 elfisolate set-soname --suffix x --only 'libtop*' --in-place isolated/top.deb
    same "$(ar t top.deb)" "$(ar t isolated/top.deb)"
    dpkg-deb --raw-extract isolated/top.deb root
    prints $'usr/lib/libtop-x.so.1.0: OK\nusr/lib/libdep-own.so.1: OK' env -C root md5sum -c DEBIAN/md5sums
    prints "$(kibibytes root)" dpkg-deb --field isolated/top.deb Installed-Size
    prints $'libtop-x 1 top (>= 1)\nlibother 1 top' cat root/DEBIAN/shlibs
    prints $'libtop-x.so.1 top #MINVER#\n top@Base 1' cat root/DEBIAN/symbols
    prints 7 ./opener global=outside/libmore.so.1 local=root/usr/lib/libtop-x.so.1 top
    mv root "root-$compression"
done

# The folder that dpkg-deb packs comes out as the package does.
exits 0 elfisolate hide --private 'libdep*' --tag own --library-path outside --depends 'libmore.so.1=more (>= 1)' --in-place p
exits 0 elfisolate set-soname --suffix x --only 'libtop*' --in-place p
diff -r p root-xz

exits 0 elfisolate inspect top.deb
says top.deb/usr/lib/libtop.so.1.0
head -c 3000 top.deb > cut.deb
refuses 2 elfisolate inspect cut.deb
says 'cannot read it as a Debian package'

printf '\xed\xab\xee\xdb\3\0' > top.rpm
refuses 2 elfisolate hide --origin llvm top.rpm
says 'is an RPM package' '%install' '--in-place %{buildroot}'

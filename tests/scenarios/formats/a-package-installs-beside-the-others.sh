#!/usr/bin/env bash
# Links, scripts and modes that matter only once a Debian package is installed.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need dpkg-deb

pack() { for name; do control "$name" "$name"; dpkg-deb --root-owner-group -Znone --build "$name" > /dev/null; done; }
unpack() { for deb in out/*.deb; do dpkg-deb --extract "$deb" root; done; }
library() { giver "$1/libdep.so.1" f 7; mv "$1"/libdep.so.1{,.2}; }

# One link leads through /lib, and one to the link that ldconfig makes. app has a link of the library's name.
library dep/usr/lib
ln -s /lib/libdep.so.1.2 dep/usr/lib/merged.so
ln -s libdep.so.1 dep/usr/lib/libdep.so
mkdir -p app/usr/lib/app
ln -s ../libdep.so.1.2 app/usr/lib/app/libdep.so.1.2
ln -s libdep.so.1.2 app/usr/lib/app/libdep.so
pack dep app
exits 0 elfisolate set-soname --suffix x dep.deb app.deb -o out/
unpack
same '/lib/libdep-x.so.1 libdep-x.so.1' "$(readlink root/usr/lib/{merged,libdep}.so | xargs)"
same libdep-x.so.1 "$(readlink root/usr/lib/app/libdep.so)"
same libdep-x.so.1 "$(dynamic SONAME root/usr/lib/app/libdep.so)"

# A maintainer's script names the library.
fresh
giver dep/usr/lib/libdep.so.1 f 7
mkdir dep/DEBIAN
printf '#!/bin/sh\ntest -e usr/lib/libdep.so.1\n' > dep/DEBIAN/postinst
chmod 755 dep/DEBIAN/postinst
pack dep
exits 0 elfisolate set-soname --suffix x dep.deb -o out/
unpack
(cd root && ../dep/DEBIAN/postinst)

# A copy must be readable by all, and must not take the path that its original's package has.
fresh
giver outside/libdep.so.1 f 7
chmod 700 outside/libdep.so.1
taker user/usr/lib/libuser.so 'f()' outside/libdep.so.1
clib opener/usr/lib/libuser.so 'void *dlopen(const char *, int); int f(void);
    int api(void) { return dlopen("libdep.so.1", 2) ? f() : 0; }' outside/libdep.so.1
pack user opener
exits 0 elfisolate hide --private 'libdep*' --library-path outside user.deb -o out/
unpack
same 744 "$(stat -c %a root/usr/lib/libdep-*)"
refuses 1 elfisolate hide --private 'libdep*' --library-path outside opener.deb -o other/
says 'belongs to the original'

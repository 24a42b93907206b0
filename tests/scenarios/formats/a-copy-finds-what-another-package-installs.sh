#!/usr/bin/env bash
# libdep finds libmore at $ORIGIN. Its copy lands in bin/, beside its user, and libmore stays where its package puts it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need dpkg-deb

# packages FOLDER ENTRY   Builds more/ and dep/ with their libraries in FOLDER, and p/ with a tool that has ENTRY.
packages() {
    giver "more/$1/libmore.so.1" g 7
    clib "dep/$1/libdep.so.1" 'int g(void); int f(void) { return g(); }' "more/$1/libmore.so.1" -Wl,-rpath,"$ORIGIN/."
    program "p/${1%lib*}bin/tool" 'int f(void); int main(void) { return f(); }' "dep/$1/libdep.so.1" \
        -Wl,-rpath,"$2" -Wl,-rpath-link,"more/$1"
}
# installed PACKAGE
installed() {
    rm -rf env
    mkdir env
    cp -a more/. dep/. "$1/." env
}

packages lib "$ORIGIN/../lib"
for name in more dep p; do manifests write-conda $name $name; done
edit_index dep '.depends = ["more >=1,<2"]'
installed p
exits 7 env/bin/tool
exits 0 elfisolate hide --private 'libdep*' --library-path dep/lib --library-path more/lib --strict p
prints '["more >=1,<2"]' jq -c .depends isolated/p/info/index.json
installed isolated/p
exits 7 env/bin/tool

# A Debian package's folder of its own is as little searched.
fresh
packages usr/lib/own "$ORIGIN/../lib/own"
for name in more dep p; do control $name lib$name; done
installed p
exits 7 env/usr/bin/tool
mkdir -p root/var/lib/dpkg
for name in more dep; do
    dpkg-deb --root-owner-group -Znone --build $name > /dev/null
    exits 0 dpkg --root="$PWD/root" --log=/dev/null --force-not-root --install $name.deb
done
exits 0 elfisolate hide --private 'libdep*' --library-path root/usr/lib/own --strict p
grep -qx 'Depends: libmore (>= 2)' isolated/p/DEBIAN/control
installed isolated/p
exits 7 env/usr/bin/tool

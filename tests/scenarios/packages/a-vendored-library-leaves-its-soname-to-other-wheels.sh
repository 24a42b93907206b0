#!/usr/bin/env bash
# Two wheels vendor one build of a library. Once one has new names in it, it must not stand in for the other's.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"
need zip unzip

for name in a b; do
    giver "site/$name.libs/libdep-1a2b3c4d.so.1" dep_value 7
    clib "site/$name/lib$name.so" 'int dep_value(void); int api(void) { return dep_value(); }' \
        "site/$name.libs/libdep-1a2b3c4d.so.1" -Wl,-rpath,"$ORIGIN/../$name.libs"
    package $name LOCAL "lib$name.so"
    manifests write-record "site/$name-1.dist-info" "$name/__init__.py" "$name/lib$name.so" "$name.libs/libdep-1a2b3c4d.so.1"
    (cd site && zip -qr "../$name-1-py3-none-any.whl" "$name"*)
done

# works_with FOLDER   The wheel there replaces the installed a.
works_with() {
    rm -r site/a*
    unzip -q "$1"/a-*.whl -d site
    lazy_and_eager '7 7' python3 -c 'import a, b; print(a.lib.api(), b.lib.api())'
    lazy_and_eager '7 7' python3 -c 'import b, a; print(a.lib.api(), b.lib.api())'
}
works_with .

# `rename` keeps the SONAME, and shows the fault.
exits 0 elfisolate rename --prefix dep_ a-*.whl -o renamed/
says 'would take its place'
unzip -qo renamed/a-*.whl -d site
fails python3 -c 'import a, b; print(a.lib.api(), b.lib.api())'

exits 0 elfisolate hide --prefix dep_ a-*.whl -o hidden/
says 'private copy'
works_with hidden

exits 0 elfisolate fuse --prefix dep_ a-*.whl -o fused/
says 'linked in' 'it is dropped'
works_with fused

# The fused file's own lookups need no original. A script's may, and the report says so.
repack() {
    manifests write-record site/b-1.dist-info b/{__init__.py,libb.so} b.libs/libdep-1a2b3c4d.so.1
    (cd site && zip -qr ../b-1-py3-none-any.whl b*)
}
clib site/b/libb.so '#include <dlfcn.h>
    int dep_value(void); int api(void) { return dlsym(0, "dep_value") ? dep_value() : 0; }' site/b.libs/* -Wl,-rpath,"$ORIGIN/../b.libs"
repack
exits 0 elfisolate fuse --prefix dep_ b-*.whl -o own/
says 'may give it to dlsym' 'it is dropped'
echo 'def value(library): return library.dep_value()' >> site/b/__init__.py
repack
exits 0 elfisolate fuse --prefix dep_ b-*.whl -o script/
says 'also stays in the wheel'

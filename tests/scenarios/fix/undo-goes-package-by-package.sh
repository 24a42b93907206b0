#!/usr/bin/env bash
# One fix edits several packages. What then happens to one does not keep another from being restored.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"

echo 'char ballast[1 << 20] = {1};' > ballast.cpp
llvm_package big 1 GLOBAL ballast.cpp
llvm_package a 2 LOCAL
llvm_package b 3 LOCAL
touch site/a-1.dist-info/INSTALLER
cp -a site installed
fix() { elfisolate fix --in-place site/{big/libbig,a/liba,b/libb}.so "$@"; }
fix
cp -a site fixed
fails cmp {site,installed}/a/liba.so
fails cmp {site,installed}/b/libb.so
fix_again() { fix site/d/libd.so; }
again() {
    rm -r site
    cp -a fixed site
}
b_is_restored() {
    diff -r {site,installed}/b
    diff -r {site,installed}/b-1.dist-info
}
install_a() {
    rm -r site/a site/a-*
    llvm_package a 4 LOCAL
    llvm_package d 5 GLOBAL
    touch site/a-1.dist-info/INSTALLER
    [ "$1" = 1 ] || mv site/a-{1,"$1"}.dist-info
    cp site/a/liba.so upgraded.so
}

# Removed.
rm -r site/a site/a-*
refuses 0 elfisolate undo --dry-run site
exits 0 elfisolate undo --json site
json_is .forgotten '["site/a-1.dist-info"]'
b_is_restored
[ ! -e site/a ]
[ ! -e site/.elfisolate-undo ]

# Upgraded, or built again with the same version; and then perhaps fixed again.
for version in 1 2; do
    for afterwards in true fix_again; do
        again
        install_a $version
        $afterwards
        exits 0 elfisolate undo site
        says 'forgot site/a-1.dist-info'
        b_is_restored
        cmp upgraded.so site/a/liba.so
        [ ! -e site/.elfisolate-undo ]
    done
done

# Edited further. Its originals are kept until that edit is out of the way.
again
elfisolate set-runpath --add /x --in-place site/a/liba.so
exits 1 elfisolate undo site
says 'site/a/liba.so: has changed since'
b_is_restored
prints /x dynamic RUNPATH site/a/liba.so
refuses 1 elfisolate undo site
cp -a fixed/a* site
elfisolate undo site
diff -r site installed

#!/usr/bin/env bash
# Under each compression, a tarball comes out as the folder does, and twice the same.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"
need zstd xz

members() { tar tvf "$1" | awk '{ $3 = ""; print }' | sed 's/-own//g'; }

# trial EXTENSION FORMAT
trial() {
    tar caf "p.$1" --format="$2" --owner=packager:77 -C p .
    elfisolate hide --origin llvm --tag own "p.$1"
    elfisolate hide --origin llvm --tag own "p.$1" -o "again.$1"
    cmp "isolated/p.$1" "again.$1"
    diff <(members "p.$1") <(members "again.$1")

    mkdir "$1"
    tar xf "again.$1" -C "$1"
    diff -r --no-dereference tree "$1"

    # With nothing to edit, it is not packed again.
    elfisolate hide --origin ck --allow-empty "p.$1"
    cmp "p.$1" "isolated/p.$1"
}

install_prefix
elfisolate hide --origin llvm --tag own p -o tree
trial tar gnu
trial tar.gz pax
trial tar.zst gnu
trial tar.xz pax

exits 0 elfisolate inspect p.tar.zst
says p.tar.zst/lib/liba 'hide --origin llvm p.tar.zst'
exits 1 elfisolate check p.tar.xz libb.so
says p.tar.xz/lib/libLLVM

rm -r isolated
head -c -9 p.tar.gz > cut.tar.gz
refuses 2 elfisolate hide --origin llvm cut.tar.gz
says cut.tar.gz tarball

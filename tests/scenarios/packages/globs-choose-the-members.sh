#!/usr/bin/env bash
# --include and --exclude, with a user that must not be left out and a damaged file that must be.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"

install_prefix
refuses 1 elfisolate hide --origin llvm --exclude 'liba*' p
says liba 'would no longer load'

elfisolate hide --origin llvm --include share p
cmp {isolated/,}p/lib/liba.so
exits 0 exports isolated/p/share/1*/no-extension
lacks 4llvm
rm -r isolated

# liba.so and liba-again.so are one file, whichever comes first.
for name in liba.so liba-again.so; do
    refuses 1 elfisolate hide --origin llvm --exclude $name p
    says "$name: is excluded, but is a hard link"
done

head -c 3000 libb.so > p/lib/cut.so
refuses 2 elfisolate hide --origin llvm p
says p/lib/cut.so truncated --exclude
elfisolate hide --origin llvm --exclude cut.so p
cmp {isolated/,}p/lib/cut.so

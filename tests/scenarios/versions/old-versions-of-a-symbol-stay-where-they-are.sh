#!/usr/bin/env bash
# Only the default version moves to the new node. A program that uses both versions still gets both.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/versions/_two-versions.sh"

two_versions liba.so
program main 'int f(), old(); asm(".symver old,f@V1"); int main() { return 10 * old() + f(); }' \
    liba.so -Wl,-rpath,"$ORIGIN"
exits 12 ./main

elfisolate add-version --node V3 --all liba.so main
prints $'f@@V3\nf@V1' exports isolated/liba.so
exits 12 isolated/main

elfisolate rename --all liba.so main -o renamed
exits 12 renamed/main

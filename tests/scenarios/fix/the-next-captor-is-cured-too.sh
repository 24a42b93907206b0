#!/usr/bin/env bash
# The smallest of four packages captures the others. Curing it alone would leave them to clash.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

echo 'char ballast[1 << 16] = {1};' > ballast.cpp
llvm_package a 1 GLOBAL
llvm_package b 2 GLOBAL ballast.cpp
llvm_package e 3 GLOBAL ballast.cpp
llvm_package d 4 GLOBAL
job='import a, b, e, d; print(a.lib.a_version(), b.lib.b_version(), e.lib.e_version(), d.lib.d_version())'
exits 134 python3 -c "$job"

elfisolate fix --in-place site
lazy_and_eager '1 2 3 4' python3 -c "$job"
records_are_right

#!/usr/bin/env bash
# The clash is real, but the command fails for a reason of its own.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"

llvm_package a 1 GLOBAL
llvm_package b 2 LOCAL
refuses 1 elfisolate fix --run -- python3 -c 'import a, b; raise SystemExit("my own fault")'
says 'rolled back' 'nothing is changed'
refuses 1 elfisolate fix --run -- python3 -c 'raise SystemExit("my own fault")'
says '| my own fault' 'no clash'

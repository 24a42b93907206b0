#!/usr/bin/env bash
# As other rewriters leave them, with and without section headers.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need python3 llvm-objcopy

trial() {
    python3 "$T/layout/headers-last.py" "$1"
    grow "$1" out.so
    lint "$1" out.so
    works out.so
}

with_rival
kinds in.so 1
llvm-objcopy --strip-sections in.so bare.so
trial in.so
trial bare.so

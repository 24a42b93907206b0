#!/usr/bin/env bash
# The program means the f() of liba.so, and libb.so means its own.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

giver liba.so f 1
clib libb.so 'int f(void) { return 2; } int g(void) { return f(); }'
program app 'int f(void), g(void); int main(void) { return 10 * f() + g(); }' \
    liba.so libb.so -Wl,-rpath,"$ORIGIN/isolated:$ORIGIN"
exits 11 ./app

eval "$(cures elfisolate check app)"
elfisolate check app
exits 12 ./app

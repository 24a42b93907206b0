#!/usr/bin/env bash
# No dlopen is needed for a clash.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

static_user a 1
static_user b 2
program program 'int a_version(), b_version(), printf(const char *, ...);
    int main() { printf("%d %d", a_version(), b_version()); }' liba.so libb.so -Wl,-rpath,"$ORIGIN"
exits 134 ./program
says 'registered more than once'

exits 1 elfisolate check program
says 'liba.so captures'
each_cure_works '1 2' elfisolate check program -- ./program

#!/usr/bin/env bash
# A program that copies one name of a variable must not end up with half of it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

clib libv.so 'int dep_state = 1; extern int public_state __attribute__((alias("dep_state"))); int api(void) { return ++dep_state; }'
shows main 'api() + ({ extern int public_state; 10 * public_state; })' libv.so -Wl,-rpath,"$ORIGIN"
expected=$(./main)

elfisolate hide --prefix dep_ --keep public_state --match api libv.so main
prints $'dep_state\npublic_state' grep state <(exports isolated/libv.so)
lazy_and_eager "$expected" isolated/main
elfisolate hide --prefix dep_ libv.so main -o both/
same 0 "$(exports both/libv.so | grep state | count -v '[.]')"
lazy_and_eager "$expected" both/main

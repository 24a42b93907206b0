#!/usr/bin/env bash
# In place, the other name keeps its old bytes, and so its old imports.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

giver libdep.so api 3
shows main 'api()' libdep.so -Wl,-rpath,"$ORIGIN"
ln main other

refuses 1 elfisolate hide --match api --in-place libdep.so main
says other 'would no longer load'

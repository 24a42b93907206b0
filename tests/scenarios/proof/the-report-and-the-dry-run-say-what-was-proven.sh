#!/usr/bin/env bash
# One line for people, and the same in the JSON. The patchelf front proves nothing, and changes only what it is told to.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

shared_llvm t 1
shared_user t a

exits 0 elfisolate hide --origin llvm t --dry-run
says 'proved: the same libraries and versions in 2 loads, and the same bindings of'
exits 0 elfisolate hide --origin llvm t --json
json_is '.proof | [.loads, .names > 0, .separations, .differences]' '[2,true,[],[]]'
exits 0 elfisolate set-runpath --clear t/liba.so --json
json_is '.proof.differences[0] | [.file, .kind, .severity]' '["t/liba.so","library-not-found","warning"]'

elfisolate patchelf --set-soname libb.so --output elsewhere.so t/liba.so
prints "$ORIGIN" dynamic RUNPATH elsewhere.so

#!/usr/bin/env bash
# A gate for CI, which needs no second library to clash with.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
static_user a 1
giver libh.so hwloc_init 1
exits 0 elfisolate check --forbid-exports zstd liba.so libh.so
exits 1 elfisolate check --forbid-exports hwloc_ liba.so libh.so
says 'libh.so exports 1 symbol'
refuses 2 elfisolate check --forbid-exports lvm liba.so
says 'no origin'

exits 1 elfisolate check --forbid-exports llvm liba.so
each_cure_works 1 elfisolate check --forbid-exports llvm liba.so -- ./opener local=./liba.so a_version

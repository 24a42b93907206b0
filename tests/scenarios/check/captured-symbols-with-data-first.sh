#!/usr/bin/env bash
# The finding names the origin, the variable that is destroyed twice, and the load order that causes it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
static_user a 1
static_user b 2

exits 1 elfisolate check liba.so libb.so
says captures '(llvm)' 'destroyed twice' llvm::Verbose 'liba.so is opened first, with RTLD_GLOBAL'
each_cure_works '1 2' elfisolate check liba.so libb.so -- ./opener global=./liba.so local=./libb.so a_version b_version

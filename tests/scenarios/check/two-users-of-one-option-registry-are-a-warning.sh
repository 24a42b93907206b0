#!/usr/bin/env bash
# There is one LLVM here, but it aborts if two of its users register an option of the same name.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
shared_llvm x 1
shared_user x a -DOPTION
shared_user x b -DOPTION
shared_user x quiet
use=(./opener local=x/liba.so local=x/libb.so a_version b_version)
exits 134 "${use[@]}"
says 'registered more than once'

exits 0 elfisolate check x/liba.so x/libb.so
says 'both register options' '0 faults, 1 warning'
elfisolate check --strict x/liba.so x/libquiet.so
each_cure_works '1 1' elfisolate check x/liba.so x/libb.so -- "${use[@]}"

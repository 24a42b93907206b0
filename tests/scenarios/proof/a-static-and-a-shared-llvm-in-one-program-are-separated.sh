#!/usr/bin/env bash
# The program loads libb.so, with a static LLVM, and liba.so, with libLLVM. Each must come out with its own, and the
# report must say so.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

shared_llvm t 1
shared_user t a
(cd t && static_user b 2 -Dregistered=registered_b)
program t/main '#include <stdio.h>
int a_version(void), b_version(void), a_contexts(void), b_contexts(void);
int main(void) { printf("%d %d ", a_version(), b_version()); a_contexts(); printf("%d", b_contexts()); }' \
    t/libb.so t/liba.so -Wl,-rpath,"$ORIGIN"
run t/main
differ '1 2 1' "$(said)"

exits 0 elfisolate hide --origin llvm t
says 'separated 2 copies of llvm' '[t/libLLVM.so.1, t/liba.so]' '[t/libb.so]'
no_warnings
lazy_and_eager '1 2 1' isolated/t/main

exits 0 elfisolate rename --origin llvm --tag own t -o renamed --json
json_is '[.tags, .proof.separations[0].cause]' '[["own","own.1"],"copies"]'
lazy_and_eager '1 2 1' renamed/main

#!/usr/bin/env bash
# --prefix, --exact, --match, --keep and --like, and the refusals of a selection that is empty or mistyped.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/classify/_names.sh"

library_of LLVMInit _ZN3foo1aEv _ZN3foo6detailixEi _ZN4llvm1aEv _ZN4mlir1aEv _ZN6foobar1aEv foo_c

refuses 1 elfisolate hide --prefix ck:: libx.so
says libx.so 'nothing is selected' 'llvm (3 exports'
refuses 2 elfisolate hide --origin lvm libx.so
says "no origin 'lvm'" llvm msgpack
refuses 2 elfisolate hide --prefix '' libx.so
says empty
refuses 2 elfisolate hide libx.so
says --origin

prints 'LLVMInit _ZN4llvm1aEv _ZN4mlir1aEv' hidden_by --prefix llvm::
prints _ZN4llvm1aEv hidden_by --prefix llvm:: --exact
prints '_ZN3foo1aEv _ZN3foo6detailixEi' hidden_by --prefix foo::
prints '_ZN3foo6detailixEi foo_c' hidden_by --prefix foo::detail:: --prefix foo_
prints _ZN3foo6detailixEi hidden_by --match '*::operator[](int)'
prints _ZN3foo6detailixEi hidden_by --match '_ZN3fo?*' --keep 'foo::a()'
prints foo_c hidden_by --all --keep '_Z*' --keep 'L*'

gcc -xc -c - -o like.o <<< 'void foo_c() {} static void LLVMInit() {}'
ar rc like.a like.o
ar rcS without-index.a like.o
lib like.so like.o
for model in like.o like.a without-index.a like.so; do
    prints foo_c hidden_by --like $model
done

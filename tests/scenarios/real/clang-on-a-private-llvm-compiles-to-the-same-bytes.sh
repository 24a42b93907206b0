#!/usr/bin/env bash
# A program whose libLLVM and libclang-cpp both become private copies.
source "$(dirname "$0")/../prelude.sh"
need clang

clang=$(realpath "$(command -v clang)")
compile() { "$1" -resource-dir "$("$clang" -print-resource-dir)" -O2 -DID=1 -c "$T/kinds/kinds.cpp" -o "$2"; }

elfisolate hide --origin llvm "$clang" -o bin/clang
ldd bin/clang > loaded
prints 2 count -E 'LLVM|clang-cpp' loaded
prints 2 count -E "$PWD/bin/lib(LLVM|clang-cpp)" loaded

compile "$clang" before.o
compile bin/clang after.o
cmp before.o after.o

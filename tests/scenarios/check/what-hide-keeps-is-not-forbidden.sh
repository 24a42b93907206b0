#!/usr/bin/env bash
# libLLVM's JIT finds its helpers by name, so they stay exported.
source "$(dirname "$0")/../prelude.sh"

cxxlib t/libLLVM.so.1 -xc++ - <<< 'namespace llvm { int version() { return 1; } } extern "C" int llvm_orc_register() { return 0; }'
cxxlib t/liba.so -xc++ - -xnone t/libLLVM.so.1 -Wl,-rpath,"$ORIGIN" <<< 'namespace llvm { int version(); } int a() { return llvm::version(); }'
exits 1 elfisolate check --forbid-exports llvm t
exits 0 elfisolate hide --origin llvm t -o out
same 1 "$(exports "$(find out -name 'libLLVM*' -type f)" | count 'llvm_orc_register\b')"
exits 0 elfisolate check --forbid-exports llvm out

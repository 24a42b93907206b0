#!/usr/bin/env bash
# LLVM's JIT finds llvm_orc_* by name. They stay in a package's libLLVM, and in a copy for a user of the JIT.
source "$(dirname "$0")/../prelude.sh"

opener
cxxlib t/libLLVM.so.1 -xc++ - <<< '#include <dlfcn.h>
extern "C" void llvm_orc_helper() {}
namespace llvm { int version() { return 1; } namespace orc { int link() { return !!dlsym(RTLD_DEFAULT, "llvm_orc_helper"); } } }'
user() { cxxlib "t/lib$1.so" -xc++ - -xnone t/libLLVM.so.1 -Wl,-rpath,"$ORIGIN" <<< "$2"; }
user jit 'namespace llvm::orc { int link(); } extern "C" int api() { return llvm::orc::link(); }'
user plain 'namespace llvm { int version(); } extern "C" int api() { return llvm::version(); }'

exits 0 elfisolate hide --origin llvm t
no_warnings
lazy_and_eager 1 ./opener local=isolated/t/libjit.so api
elfisolate hide --origin llvm t/libjit.so -o jit/
lazy_and_eager 1 ./opener local=jit/libjit.so api

elfisolate hide --origin llvm t/libplain.so -o plain/
same 0 "$(exports plain/libLLVM* | count llvm_orc_)"

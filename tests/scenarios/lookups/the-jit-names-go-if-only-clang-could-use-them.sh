#!/usr/bin/env bash
# libclang-cpp runs LLVM's JIT for clang::Interpreter. pocl ships with it, and uses no interpreter.
source "$(dirname "$0")/_fixtures.sh"

opener
cxx() { cxxlib "$1" -xc++ - -xnone "${@:3}" <<< "$2"; }
cxx system/libLLVM.so.1 '#include <dlfcn.h>
extern "C" void llvm_orc_helper() {}
namespace llvm::orc { int link() { return !!dlsym(RTLD_DEFAULT, "llvm_orc_helper"); } }'
cxx t/libclang-cpp.so.1 'namespace llvm::orc { int link(); }
namespace clang { int version() { return 1; } namespace Interpreter { int run() { return llvm::orc::link(); } } }' \
    system/libLLVM.so.1 -Wl,-rpath,"$PWD/system"
cxx t/libplain.so 'namespace clang { int version(); } extern "C" int api() { return clang::version(); }' \
    t/libclang-cpp.so.1 "$HERE"
elfisolate hide --origin llvm t -o plain
lazy_and_eager 1 ./opener local=plain/libplain.so api
same 0 "$(exports plain/libLLVM* | count llvm_orc_)"

cxx t/librepl.so 'namespace clang::Interpreter { int run(); } extern "C" int api() { return clang::Interpreter::run(); }' \
    t/libclang-cpp.so.1 "$HERE"
elfisolate hide --origin llvm t -o tree
lazy_and_eager 1 ./opener local=tree/librepl.so api
elfisolate hide --origin llvm t/librepl.so -o alone/
lazy_and_eager 1 ./opener local=alone/librepl.so api

#!/usr/bin/env bash
# A program's operator new serves every part, and a weak import of LLVM's stays null.
source "$(dirname "$0")/../prelude.sh"

cxxlib libLLVM.so.1 -xc++ - <<< 'namespace llvm {
    int hook() __attribute__((weak));
    int *make() { return new int(hook ? hook() : 1); }
}'
cxxlib libuser.so -xc++ - -xnone libLLVM.so.1 -Wl,-rpath,"$ORIGIN" <<< '
    namespace llvm { int *make(); } int api() { return *llvm::make(); }'
g++ -o app -rdynamic -xc++ - -xnone libuser.so -Wl,-rpath,"$ORIGIN" <<< '#include <cstdio>
    #include <cstdlib>
    int calls, api();
    void *operator new(std::size_t size) { calls++; return std::malloc(size); }
    namespace llvm { int hook() { return 9; } }
    int main() { calls = 0; int value = api(); std::printf("%d %d\n", value, calls); }'
prints '9 1' ./app

elfisolate fuse --origin llvm libuser.so
cp app isolated
lazy_and_eager '1 1' isolated/app

#!/usr/bin/env bash
# Both libraries bind to the program's copy of llvm::Name, and both construct and destroy it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

printf '#include <string>\nnamespace llvm { std::string Name(100, 120); }' > x.cpp
cxxlib liba.so x.cpp
cxxlib libb.so x.cpp
echo 'extern long _ZN4llvm4NameB5cxx11E; long use(void) { return _ZN4llvm4NameB5cxx11E; }' > use.c
opener use.c liba.so -Wl,-rpath,"$ORIGIN"
exits 0 readelf -r opener
says COPY
elfisolate check opener

exits 134 ./opener local=./libb.so
says free
exits 1 elfisolate check opener --local libb.so
says 'liba.so captures' llvm::Name
each_cure_works '' elfisolate check opener --local libb.so -- ./opener local=./libb.so

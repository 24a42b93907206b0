#!/usr/bin/env bash
# libb runs liba's copy of an inline function. -Bsymbolic gave that copy a static of its own, where libb's would use the program's.
source "$(dirname "$0")/../prelude.sh"

count='inline int count() { static int n; return ++n; }'
cxxlib t/liba.so -O0 -fno-gnu-unique -xc++ - -xnone -Wl,-Bsymbolic <<< "$count int a() { return count(); }"
cxxlib t/libb.so -O0 -fno-gnu-unique -xc++ - -xnone <<< "$count int b() { return count(); }"
${CXX:-g++} -O2 -fno-gnu-unique -o t/main -xc++ - -xnone t/liba.so t/libb.so -Wl,-rpath,"$ORIGIN" <<< "#include <cstdio>
    $count int a(), b(); int main() { count(); count(); a(); std::printf(\"%d\n\", b()); }"
lazy_and_eager 2 t/main

exits 0 elfisolate hide --bind-self t -o bound
lazy_and_eager 2 bound/main

# mold sets no flag for it.
need ld.mold
cxxlib t/liba.so -O0 -fno-gnu-unique -xc++ - -xnone -fuse-ld=mold -Wl,-Bsymbolic <<< "$count int a() { return count(); }"
lazy_and_eager 2 t/main
exits 0 elfisolate hide --bind-self t -o molded
lazy_and_eager 2 molded/main

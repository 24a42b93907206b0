#!/usr/bin/env bash
# Two libraries in different folders use the system's LLVM. Afterwards they share one copy inside the package.
source "$(dirname "$0")/../prelude.sh"
need zip unzip

opener
shared_llvm system 1
for name in a d; do
    cxxlib p/$name/lib$name.so -DNAME=$name "$T/clash/user.cpp" system/libLLVM.so.1
done
mkdir p/x-1.dist-info
touch p/x-1.dist-info/RECORD
tar czf p.tar.gz p
(cd p && zip -qr ../p.whl .)

for input in p p.tar.gz p.whl; do
    elfisolate hide --origin llvm --library-path system $input
done
rm -r system p
mv isolated/p folder
tar xf isolated/p.tar.gz
unzip -q isolated/p.whl -d wheel
for tree in folder p wheel; do
    prints '1 2' ./opener local=$tree/d/libd.so local=$tree/a/liba.so a_contexts d_contexts
done

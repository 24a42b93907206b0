#!/usr/bin/env bash
# A user of libLLVM.so.1 gets a copy of its own, with a new SONAME and renamed symbols.
source "$(dirname "$0")/../prelude.sh"

opener
echo 'LLVM_1 { *; };' > script
shared_llvm a 1 -Wl,--version-script=script
shared_llvm b 2 -Wl,--version-script=script
shared_user a a
shared_user b b
# One SONAME serves both.
prints 2 ./opener local=b/libb.so local=a/liba.so a_version

elfisolate hide --origin llvm --tag own a/liba.so
prints $'libLLVM-own.so.1\nliba.so' env LC_ALL=C ls isolated
prints libLLVM-own.so.1 dynamic SONAME isolated/libLLVM-own.so.1
exits 0 readelf -V isolated/liba.so
says 'File: libLLVM-own.so.1'

exports isolated/libLLVM-own.so.1 > names
exits 0 c++filt < names
says 'llvm::version() [clone .own]'
same 0 "$(grep llvm names | count -v '[.]own@')"
# A renamed UNIQUE symbol stays one: its name is private already.
same 0 "$(readelf -W --dyn-syms isolated/* | grep 'UNIQUE.*llvm' | count -v '[.]own')"
differ 0 "$(readelf -W --dyn-syms isolated/* | count 'UNIQUE.*llvm')"

rm -r a
lint b/libb.so isolated/liba.so
coexist isolated/liba.so b/libb.so

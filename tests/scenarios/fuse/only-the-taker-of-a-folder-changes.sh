#!/usr/bin/env bash
# The shared libLLVM stays for its other users.
source "$(dirname "$0")/../prelude.sh"

opener
shared_llvm tree/lib 1
shared_user tree/lib a
ln -s libLLVM.so.1 tree/lib/libLLVM.so
program tree/bin/tool 'int _ZN4llvm7versionEv(void); int main(void) { return _ZN4llvm7versionEv() != 1; }' \
    tree/lib/libLLVM.so.1 -Wl,-rpath,"$ORIGIN/../lib"
program tree/bin/app 'int a_version(void); int main(void) { return a_version() != 1; }' \
    tree/lib/liba.so -Wl,-rpath,"$ORIGIN/../lib"
changed() { { diff -rq --no-dereference tree "$1" || true; } | awk '{ print $2 }' | xargs; }

exits 0 elfisolate fuse --origin llvm tree -o sole
no_warnings
same tree/lib/liba.so "$(changed sole)"
sole/bin/tool
sole/bin/app

shared_user tree/lib c
refuses 1 elfisolate fuse --origin llvm tree -o out
says liba.so libc.so --into
refuses 1 elfisolate fuse --origin llvm --into 'libnone*' tree -o out
says 'libnone*' 'matches no library'
elfisolate fuse --origin llvm --into 'lib/liba*' tree -o one
same tree/lib/liba.so "$(changed one)"

elfisolate fuse --origin llvm --into 'lib*' tree -o both
same 'tree/lib/liba.so tree/lib/libc.so' "$(changed both)"
lazy_and_eager '1 2 3' ./opener global=tree/lib/liba.so global=tree/lib/libc.so a_contexts c_contexts a_contexts
lazy_and_eager '1 1 2' ./opener global=both/lib/liba.so global=both/lib/libc.so a_contexts c_contexts a_contexts

tar -czf tree.tar.gz tree
elfisolate fuse --origin llvm --into 'liba*' tree.tar.gz -o out.tar.gz
mkdir unpacked
tar -xzf out.tar.gz -C unpacked
diff -r one unpacked/tree
elfisolate fuse --origin llvm --into 'liba*' --in-place tree
diff -r one tree

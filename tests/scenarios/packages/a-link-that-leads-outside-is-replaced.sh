#!/usr/bin/env bash
# A prefix holds its dependency as a link into a store, where it is installed with a user and a development file.
source "$(dirname "$0")/../prelude.sh"
need python3

opener
shared_llvm store/lib 1
shared_user store/lib b
echo 'set(LLVM "libLLVM.so.1")' > store/lib/llvm.cmake
python3 "$T/packages/manifests.py" write-record store/llvm-1.dist-info lib/{libLLVM.so.1,libb.so,llvm.cmake}
prefix() {
    rm -rf prefix
    mkdir -p prefix/lib
    ln -s ../../store/lib/libLLVM.so.1 prefix/lib/
    shared_user prefix/lib a
}
before=$(cd store && snapshot)
edits() {
    exits 0 elfisolate "$@"
    same "$before" "$(cd store && snapshot)"
    lazy_and_eager 1 ./opener local=prefix/lib/liba.so a_version
    [ -n "$(find prefix -type f -name 'libLLVM*')" ]
}

for edit in 'hide --origin llvm' 'rename --origin llvm' 'set-runpath --add /x'; do
    read -ra words <<< "$edit"
    prefix
    edits "${words[@]}" --in-place prefix/lib/*.so*
    prefix
    edits "${words[@]}" --in-place prefix
done

# Two links to one file stay one file.
prefix
ln -s ../../store/lib/libLLVM.so.1 prefix/lib/libLLVM.so
edits set-runpath --add /x --in-place prefix/lib/*.so*
[ prefix/lib/libLLVM.so -ef prefix/lib/libLLVM.so.1 ]

# A link that is named alone has its target edited, but never renamed.
rm -r prefix store/lib/libb.so
mkdir prefix
ln -s ../store/lib/libLLVM.so.1 prefix/
elfisolate set-runpath --add /x --in-place prefix/libLLVM.so.1
prints /x dynamic RUNPATH store/lib/libLLVM.so.1
before=$(cd store && snapshot)
elfisolate set-soname --suffix x --in-place prefix/libLLVM.so.1
same "$before" "$(cd store && snapshot)"
prints 'f libLLVM-x.so.1' find prefix -mindepth 1 -printf '%y %P'

# In a copy, an untouched link stays one only if it still leads to its file.
prefix
giver prefix/lib/libf.so f 1
elfisolate hide --match f prefix -o near
elfisolate hide --match f prefix -o far/away
[ -L near/lib/libLLVM.so.1 ]
lazy_and_eager 1 ./opener local=far/away/lib/liba.so a_version

#!/usr/bin/env bash
# The miniature of the main job: one file, with the name, exports and versions that it had.
source "$(dirname "$0")/../prelude.sh"

opener
shared_llvm a 1 -Wl,--version-script=<(echo 'LLVM_1 { global: *; };') -Wl,--no-as-needed -lm
shared_user a a -DOPTION -Wl,--version-script=<(echo 'A_1 { global: a_*; local: *; };')
static_user b 2
fails ./opener global=./libb.so local=a/liba.so
says 'registered more than once'

refuses 0 elfisolate fuse --prefix llvm:: a/liba.so --dry-run
says 'would write isolated/liba.so' 'linked in:' libLLVM.so.1

exits 0 elfisolate fuse --prefix llvm:: a/liba.so --json
json_is '[.command, .tags[0], (.files | length), (.files[0].linked_in | length), .files[0].renamed]' '["fuse",null,1,1,0]'
same liba.so "$(ls isolated)"
same liba.so "$(dynamic SONAME isolated/liba.so)"
same "$(exports a/liba.so)" "$(exports isolated/liba.so | grep -v ^_Z)"
exits 0 readelf -W --dyn-syms --dynamic --version-info isolated/liba.so
says libm.so.6 A_1
lacks LLVM llvm

shared_user a a -DOPTION
elfisolate fuse --prefix llvm:: a/liba.so
elfisolate fuse --prefix llvm:: a/liba.so -o again.so
cmp isolated/liba.so again.so
rm -r a
coexist isolated/liba.so ./libb.so

#!/usr/bin/env bash
# A selected import whose provider is not in the set would be lost.
source "$(dirname "$0")/../prelude.sh"

static_user a 1
cxxlib libuser.so -DNAME=user "$T/clash/user.cpp" liba.so -Wl,-rpath,"$ORIGIN"
refuses 1 elfisolate hide --origin llvm libuser.so
says libuser.so 'outside the set' 'liba.so as an input'

shared_llvm lost 1
shared_user lost u
mv lost/libLLVM.so.1 .
refuses 1 elfisolate hide --origin llvm lost/libu.so
says 'libLLVM.so.1 was not found' --library-path

exits 0 elfisolate hide --origin llvm --library-path . lost/libu.so
says 'private copy'
exits 0 elfisolate hide --origin llvm --force libuser.so
says warning 'outside the set'
exits 0 elfisolate hide --origin llvm --no-follow --library-path . lost/libu.so -o alone/
says 'still bind across'
prints libu.so ls alone

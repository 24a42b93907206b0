#!/usr/bin/env bash
# libc2.so links to the LLVM in liba.so, libplugin.so takes whichever is loaded, and libb.so has another.
source "$(dirname "$0")/../prelude.sh"

opener
static_user a 1
static_user b 2
mkdir set
cp liba.so set
cxxlib set/libc2.so -DNAME=c "$T/clash/user.cpp" set/liba.so -Wl,-rpath,"$ORIGIN"
cxxlib set/libplugin.so -DNAME=plugin "$T/clash/user.cpp"

refuses 1 elfisolate hide --origin llvm set/*.so libb.so
says libplugin.so 'several libraries'

elfisolate hide --origin llvm set/*.so libb.so --force -o isolated
prints '1 1 2 1' ./opener global=isolated/libb.so local=isolated/libc2.so c_version c_contexts a_contexts b_contexts

elfisolate hide --origin llvm set/*.so -o three
prints '1 1 2' ./opener global=./libb.so global=three/liba.so local=three/libplugin.so \
    plugin_version plugin_contexts a_contexts

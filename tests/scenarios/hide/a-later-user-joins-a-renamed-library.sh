#!/usr/bin/env bash
# libLLVM is renamed and shipped. The same command on a user that is built later gives it the tagged names.
source "$(dirname "$0")/../prelude.sh"

opener
shared_llvm build 1
shared_user build a
elfisolate rename --origin llvm --tag rocm build/libLLVM.so.1 -o shipped/
cp build/liba.so shipped
cp -r shipped whole
fails ./opener local=shipped/liba.so a_version

elfisolate rename --origin llvm --tag rocm --in-place shipped/liba.so
lazy_and_eager '1 1 2' ./opener local=shipped/liba.so a_version a_contexts a_contexts

# Given both, it does not tag the library twice.
elfisolate rename --origin llvm --tag rocm --in-place whole
cmp whole/libLLVM.so.1 shipped/libLLVM.so.1
lazy_and_eager '1 1 2' ./opener local=whole/liba.so a_version a_contexts a_contexts

#!/usr/bin/env bash
# libtop.so needs libdep.so and both use LLVM, so neither can be edited without the other.
source "$(dirname "$0")/../prelude.sh"

opener
shared_llvm x 1
shared_user x dep
shared_user x top -Wl,--no-as-needed x/libdep.so

refuses 1 elfisolate hide --origin llvm x/libtop.so
says libdep.so 'two of it'
refuses 1 elfisolate hide --origin llvm --in-place x/libdep.so
says libtop.so 'two of it'

elfisolate hide --origin llvm --in-place x/libtop.so x/libdep.so
rm x/libLLVM.so.1
prints '1 2' ./opener local=x/libtop.so top_contexts dep_contexts

# The neighbour may be a program too.
kinds y/libdep.so 1
gcc "$T/kinds/program.c" y/libdep.so -o y/program
refuses 1 elfisolate hide --prefix dep_ --in-place y/libdep.so
says y/program 'would no longer load'

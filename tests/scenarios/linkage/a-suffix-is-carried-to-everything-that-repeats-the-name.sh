#!/usr/bin/env bash
# The file's name, its base version, and its user's DT_NEEDED and version need.
source "$(dirname "$0")/../prelude.sh"

echo 'LLVM_20 { *; };' > script
kinds libLLVM.so.20.0git 1 -Wl,--version-script=script
gcc "$T/kinds/program.c" libLLVM.so.20.0git -Wl,-rpath,"$ORIGIN" -o user

elfisolate set-soname --suffix rocm libLLVM.so.20.0git user
prints $'libLLVM-rocm.so.20.0git\nuser' ls isolated
prints 1 isolated/user
exits 0 readelf -V isolated/*
says 'BASE  Index: 1  Cnt: 1  Name: libLLVM-rocm.so.20.0git' 'File: libLLVM-rocm.so.20.0git'

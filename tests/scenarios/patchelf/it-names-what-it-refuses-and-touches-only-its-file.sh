#!/usr/bin/env bash
# Unlike `set-soname`, it renames no file, follows no user, and leaves a hard link as it was.
source "$(dirname "$0")/../prelude.sh"

kinds libk.so 1
gcc "$T/kinds/program.c" libk.so -o user
ln libk.so link
cp user before

refuses 1 elfisolate patchelf --build-resolution-cache libk.so
says '--build-resolution-cache is not supported'
refuses 1 elfisolate patchelf --set-rpath /x .
says 'not a regular file'
prints "patchelf 0.19.0+$(elfisolate --version | tr ' ' .)" elfisolate patchelf --version

elfisolate patchelf --set-soname libnew.so libk.so
cmp user before
same 'before libk.so link user' "$(echo *)"
prints libk.so dynamic SONAME link
prints libnew.so dynamic SONAME libk.so

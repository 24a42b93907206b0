#!/usr/bin/env bash
# All packages of a prefix share its lib/, and all its virtual environments share its Python's modules.
source "$(dirname "$0")/../prelude.sh"

modules=prefix/lib/python3/lib-dynload
clib $modules/_ctypes.so '#include <dlfcn.h>
int opens(void) { return !dlopen("libtasks.so.1", RTLD_NOW); }' -ldl
giver prefix/lib/libffi.so.8 f 0
giver venv/lib/libtasks.so.1 g 0
program venv/bin/job '#include <stdio.h>
#include <stdlib.h>
int opens(void);
int main(int n, char **words) { if (n > 1 && !fopen(words[1], "r")) abort(); return opens(); }' \
    -Wl,--no-as-needed $modules/_ctypes.so prefix/lib/libffi.so.8 -Wl,--enable-new-dtags,-rpath,"$PWD/$modules:$PWD/prefix/lib"
mkdir prefix/conda-meta
echo '{"name": "base", "version": "1", "build": "0", "files": ["lib/libffi.so.8", "lib/python3/lib-dynload/_ctypes.so"]}' \
    > prefix/conda-meta/base-1-0.json

refuses 1 elfisolate fix --run -- venv/bin/job prefix/lib/python3.zip
lacks python3.zip
refuses 1 elfisolate fix --run -- venv/bin/job
says "LD_LIBRARY_PATH=$PWD/venv/lib venv/bin/job"

#!/usr/bin/env bash
# libhiprtc needs no LLVM, but opens comgr, which does.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
static_user host 2
shared_llvm rocm 1
shared_user rocm comgr
clib rocm/libhiprtc.so '#include <dlfcn.h>
    int compile(void) { return ((int (*)(void))dlsym(dlopen("libcomgr.so", RTLD_NOW), "comgr_version"))(); }' \
    -ldl -Wl,-rpath,"$ORIGIN"
prints 1 ./opener local=rocm/libhiprtc.so compile
use=(./opener global=./libhost.so local=rocm/libhiprtc.so compile)
exits 134 "${use[@]}"

exits 1 elfisolate check libhost.so rocm/libhiprtc.so
says 'libcomgr.so is opened by the library that holds its name'
each_cure_works 1 elfisolate check libhost.so rocm/libhiprtc.so -- "${use[@]}"

#!/usr/bin/env bash
# A library that imports dlsym may look up a name of its own. One that holds dozens has a table, or `__func__`.
source "$(dirname "$0")/../prelude.sh"

opener
clib libx.so 'void *dlsym(void *, const char *); int dep_a = 7, dep_b; int api(void) { return *(int *)dlsym(0, "dep_a"); }'
exits 0 elfisolate hide --prefix dep_ libx.so
prints $'api\ndep_a' exports isolated/libx.so
lazy_and_eager 7 ./opener local=isolated/libx.so api

clib liby.so "void *dlsym(void *, const char *); void *api(char *name) { return dlsym(0, name); }
$(for n in {1..40}; do echo "const char *dep_f$n(void) { return __func__; }"; done)"
exits 0 elfisolate hide --prefix dep_ liby.so
prints api exports isolated/liby.so

# Of a known origin, the catalogue says what it looks up.
clib libz.so 'void *dlsym(void *, const char *); int LLVMStart; void *api(void) { return dlsym(0, "LLVMStart"); }'
exits 0 elfisolate hide --origin llvm libz.so
prints api exports isolated/libz.so

#!/usr/bin/env bash
# A library that imports dlsym and has a hidden name among its strings may be looking that name up.
source "$(dirname "$0")/../prelude.sh"

clib libx.so 'void *dlsym(void *, const char *); int dep_a, dep_b; void *f(void) { return dlsym(0, "dep_a"); }'

exits 0 elfisolate hide --match dep_a libx.so
says dlsym dep_a
exits 0 elfisolate hide --match dep_b libx.so
no_warnings

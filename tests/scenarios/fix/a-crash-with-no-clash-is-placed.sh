#!/usr/bin/env bash
# No symbol crosses. Two modules may yet share a table through Python, and a lone one may be at fault itself.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

# module NAME KEY STRING-SYMBOL
module() {
    clib "site/$1/lib$1.so" "const char *key = \"$2\"; void $3(void) {}
void crash(int *null) { *null = 1; } void trap(void) { __builtin_trap(); }"
    package "$1" LOCAL "lib$1.so"
}
module old __binder_internals_v2__ _ZNSs5clearEv
module new __binder_internals_v2__ _ZNSt7__cxx1112basic_stringIcE5clearEv

refuses 1 elfisolate fix --run -- python3 -c 'import old, new; new.lib.crash(None)'
says 'libnew.so and libold.so share the table __binder_internals_v2__' 'build both from source'
refuses 1 elfisolate fix --run -- python3 -c 'import new; new.lib.crash(None)'
says 'it crashed in a call to libnew.so, so try another release or build of new'
refuses 1 elfisolate fix --run -- python3 -c 'import new; new.lib.trap()'
says 'for a newer processor'

# The faulting instruction is Python's.
clib site/careless/libcareless.so 'long PyObject_Size(void *); long api(void) { return PyObject_Size((void *)8) + 1; }'
package careless LOCAL libcareless.so
refuses 1 elfisolate fix --run -- python3 -c 'import careless; careless.lib.api()'
says 'it crashed in a call to libcareless.so'

# A library refuses the headers that its user was built with, and then prints its configuration.
clib site/store/libstore.so '#include <stdio.h>
#include <stdlib.h>
void check(void) { fputs("STORE library version mismatched\nBye...\n", stderr); abort(); }'
clib site/user/libuser.so 'void check(void); int api(void) { check(); return 1; }' site/store/libstore.so
package store LOCAL libstore.so
package user LOCAL libuser.so
refuses 1 elfisolate fix --run -- python3 -c 'import store, user; user.lib.api()'
says 'libuser.so was built for another release of store' 'release of store that user was built against'

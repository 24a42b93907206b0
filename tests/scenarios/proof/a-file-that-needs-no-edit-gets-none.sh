#!/usr/bin/env bash
# In a sysroot, an absolute RUNPATH moves with the tree.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

shared_llvm root/lib 1
shared_user root/lib a
giver root/opt/lib/libdep.so f 1
taker root/lib/libother.so 'f()' root/opt/lib/libdep.so -Wl,-rpath,/opt/lib

exits 0 elfisolate hide --origin llvm --sysroot root root -o out --json
json_is '[.files[] | select(.changed) | .input]' '["root/lib/libLLVM.so.1","root/lib/liba.so"]'
cmp root/lib/libother.so out/lib/libother.so

# A user with no search path, and no import that changes, works with the edited library as with the original.
clib t/libcore.so 'int dep_inner(void) { return 1; } int f(void) { return dep_inner(); }'
taker t/libuser.so 'f()' t/libcore.so
elfisolate hide --prefix dep_ t
cmp t/libuser.so isolated/t/libuser.so

#!/usr/bin/env bash
# Neither library is edited. A dependency is shared only where objects pass through it.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/stub/_trials.sh"

opener
shared_llvm one 1
shared_user one a
static_user b 2
fails ./opener global=./libb.so local=one/liba.so a_version b_version
says 'registered more than once'
exits 0 elfisolate stub --namespace one/liba.so
says 'opens that first' ../one/libLLVM.so.1
cmp one/liba.so isolated/real-liba.so
coexist isolated/liba.so ./libb.so
exits 1 elfisolate check ./libb.so one/liba.so
exits 0 elfisolate check ./libb.so isolated/liba.so
exits 0 elfisolate check ./libb.so isolated/
exits 0 elfisolate check --run -- ./opener global=./libb.so local=isolated/liba.so a_version b_version

# As Python does with libssl and libcrypto, the program asks the dependency what the library has told it.
fresh
clib t/libdep.so 'static int n; int next(void) { return ++n; }'
clib t/libreal.so 'int next(void); int api(void) { return next(); }' t/libdep.so -Wl,-rpath,"$ORIGIN"
program t/main '#include <stdio.h>
int next(void), api(void); int main(void) { api(); printf("%d", next()); }' t/libreal.so t/libdep.so -Wl,-rpath,"$ORIGIN"
prints 2 t/main
stub_as apart t/libreal.so
prints 1 env LD_PRELOAD=apart/libreal.so t/main
stub_as asked t/libreal.so --share 'libdep*'
prints 2 env LD_PRELOAD=asked/libreal.so t/main
stub_as seen t/libreal.so t/main
says "shares the program's libdep.so"
prints 2 env LD_LIBRARY_PATH=seen seen/main
stub_as both t/libreal.so t/libdep.so t/main
prints 2 both/main

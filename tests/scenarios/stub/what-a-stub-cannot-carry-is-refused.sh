#!/usr/bin/env bash
# Each refusal names the symbol and its user.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"

clib libreal.so 'int counter; __thread int mine; int hook(void) { return 1; } int api(void) { return hook(); }'
program variable 'extern int counter; int api(void); int main(void) { return api() + counter; }' libreal.so -Wl,-rpath,"$ORIGIN"
refuses 1 elfisolate stub libreal.so variable
says 'variable imports counter'
clib libtls.so 'extern __thread int mine; int get(void) { return mine; }' libreal.so -Wl,-rpath,"$ORIGIN"
refuses 1 elfisolate stub --only 'libreal*' libreal.so libtls.so
says 'libtls.so imports mine'

# A program's override reaches a library that is opened later, but not one in a namespace.
program hooks 'int api(void); int hook(void) { return 0; } int main(void) { return api(); }' libreal.so -Wl,-rpath,"$ORIGIN"
refuses 1 elfisolate stub --namespace libreal.so hooks
says 'takes hook from hooks'
stub_as plain libreal.so hooks
LD_LIBRARY_PATH=plain plain/hooks
stub_as forced --force libreal.so hooks
exits 1 env LD_LIBRARY_PATH=forced forced/hooks

program idle 'int main(void) { return 0; }' -Wl,--no-as-needed libreal.so -Wl,-rpath,"$ORIGIN"
stub_as unused libreal.so idle
clib libreal.so '#include <stdio.h>
__attribute__((constructor)) static void start(void) { puts("registered"); } int api(void) { return 0; }'
refuses 1 elfisolate stub libreal.so idle
says 'idle loads it and never calls it'

giver libdep.so f 1
taker libreal.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"
clib libuser.so 'int api(void), f(void); int use(void) { return api() + f(); }' libreal.so -Wl,-rpath,"$ORIGIN"
refuses 1 elfisolate stub --only libreal.so libreal.so libuser.so
says 'libuser.so takes f from one of its dependencies'

taker libmodule.so 'f()'
refuses 1 elfisolate stub --namespace libmodule.so
says 'takes f from its program'

clib libdata.so 'int table[4];'
refuses 1 elfisolate stub libdata.so
says 'exports no function'
clib liballoc.so 'void *malloc(unsigned long size) { return 0; }'
refuses 1 elfisolate stub liballoc.so
says 'defines malloc'
clib libbig.so '__thread char big[8192]; char *get(void) { return big; }' -ftls-model=initial-exec
refuses 1 elfisolate stub libbig.so
says initial-exec
refuses 1 elfisolate stub idle
says 'no shared library'

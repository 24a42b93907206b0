#!/usr/bin/env bash
# A user replaces the hook() of libb.so. A new node on that name must not end this.
source "$(dirname "$0")/../prelude.sh"

opener
hooked='int hook(void) { return 1; } int f(void) { return hook(); }'
override='int f(void); int hook(void) { return 2; }'

# The user is a program with a node of its own.
clib libb.so "$hooked"
echo 'PROGRAM { *; };' > script
program app "$override int main(void) { return f() != 2; }" libb.so -Wl,-rpath,"$ORIGIN",--version-script=script
./app
elfisolate add-version --node N --match hook libb.so app
isolated/app
elfisolate hide --version-node N --match hook libb.so app
isolated/app

# The user is a library, and libb.so its private copy.
clib libb.so "$hooked" -Wl,--default-symver
clib liba.so "$override int api(void) { return f(); }" libb.so -Wl,-rpath,"$ORIGIN"
elfisolate hide --private libb.so --version-node N liba.so
lazy_and_eager 2 ./opener local=isolated/liba.so api

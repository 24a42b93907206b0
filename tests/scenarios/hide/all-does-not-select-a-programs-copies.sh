#!/usr/bin/env bash
# A copy relocation makes a library's variable look like the program's own export. Hiding it would split it in two.
source "$(dirname "$0")/../prelude.sh"

kinds libk.so 1
gcc -rdynamic "$T/kinds/program.c" libk.so -Wl,-rpath,"$PWD" -o program

elfisolate hide --all program
prints 1 isolated/program
same 0 "$(exports isolated/program | count main)"

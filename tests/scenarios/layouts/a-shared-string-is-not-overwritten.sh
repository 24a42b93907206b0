#!/usr/bin/env bash
# The linker stores the search path "lib" as the tail of the symbol "my_lib".
source "$(dirname "$0")/../prelude.sh"

opener
giver in.so my_lib 7 -Wl,-rpath,lib
same 0 "$(readelf -p .dynstr in.so | count ' lib$')"

elfisolate set-runpath --set /x in.so -o a.so
prints 7 ./opener local=./a.so my_lib
prints /x dynamic RUNPATH a.so

elfisolate hide --match my_lib in.so -o b.so
prints lib dynamic RUNPATH b.so

#!/usr/bin/env bash
# The user knew the library by its file name, and follows.
source "$(dirname "$0")/../prelude.sh"

gcc -shared -fPIC -DID=1 "$T/kinds/kinds.c" -o libk.so
gcc "$T/kinds/program.c" -L. -lk -Wl,-rpath,"$ORIGIN" -o user

elfisolate set-soname --name libk.so.3 libk.so user
prints libk.so.3 dynamic SONAME isolated/libk.so.3
prints 1 isolated/user

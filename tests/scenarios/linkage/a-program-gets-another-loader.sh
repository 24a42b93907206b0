#!/usr/bin/env bash
# The program names a loader that is not there. check says so, and set-interpreter cures it.
source "$(dirname "$0")/../prelude.sh"

giver t/liba.so f 0
program t/main 'int f(void); int main(void) { return f(); }' t/liba.so -Wl,-rpath,"$ORIGIN",-I,/none/ld.so
fails t/main
exits 1 elfisolate check t/main
says 'elfisolate set-interpreter LOADER'

cp -L /lib64/ld-linux-x86-64.so.2 a-loader-with-a-long-name.so
exits 0 elfisolate set-interpreter "$PWD/a-loader-with-a-long-name.so" t
no_warnings
lazy_and_eager '' isolated/t/main
cmp t/liba.so isolated/t/liba.so

exits 0 elfisolate set-interpreter /lib64/ld-linux-x86-64.so.2 --in-place isolated/t/main
no_warnings
lazy_and_eager '' isolated/t/main

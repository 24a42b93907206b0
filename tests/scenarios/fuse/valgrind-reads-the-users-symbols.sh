#!/usr/bin/env bash
# It gives up on a file with two sections named .text or .plt, and a suppression then matches nothing.
source "$(dirname "$0")/../prelude.sh"
need valgrind

clib libdep.so 'void *malloc(unsigned long); void *volatile kept; int f(void) { kept = malloc(9); kept = 0; return 0; }' -g -O2
taker libuser.so 'f() * 2' libdep.so -g -O2 -Wl,-rpath,"$ORIGIN"
program main 'int api(void); int main(void) { return api(); }' libuser.so
printf '%s\n' '{' known Memcheck:Leak fun:malloc ... fun:api '}' > known.supp
checked=(valgrind -q --leak-check=full --error-exitcode=9)
exits 0 elfisolate fuse --private libdep.so libuser.so -o out/
for folder in . out; do
    LD_LIBRARY_PATH=$folder exits 9 "${checked[@]}" ./main
    LD_LIBRARY_PATH=$folder exits 0 "${checked[@]}" --suppressions=known.supp ./main
    no_warnings
done

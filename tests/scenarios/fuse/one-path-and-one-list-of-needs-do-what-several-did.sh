#!/usr/bin/env bash
# One search path and one list of needs must do what the parts' own did.
source "$(dirname "$0")/../prelude.sh"

# The part's entry finds the right libx.so, but the user's comes first in the joint path.
opener
giver wrong/libx.so g 2
giver right/libx.so g 1
clib wrong/libdep.so 'int g(void); int f(void) { return g(); }' right/libx.so -Wl,-rpath,"$PWD/right"
taker libuser.so 'f()' wrong/libdep.so -Wl,-rpath,"$PWD/wrong"
prints 1 ./opener local=./libuser.so api
exits 0 elfisolate fuse --private 'libdep*' libuser.so
lazy_and_eager 1 ./opener local=isolated/libuser.so api

# libfar.so was two steps from the user, behind libnear.so, and is now one.
fresh
opener
flags=("-Wl,--no-as-needed,-rpath,$PWD")
giver libnear.so g 1
giver libfar.so g 2
giver libside.so side 0 "${flags[@]}" libnear.so
giver libdep.so f 0 "${flags[@]}" libfar.so
taker libuser.so 'f() + g()' "${flags[@]}" libside.so libdep.so
prints 1 ./opener local=./libuser.so api
exits 0 elfisolate fuse --private 'libdep*' libuser.so
no_warnings
lazy_and_eager 1 ./opener local=isolated/libuser.so api

# In this program, no order of the fused file's needs puts libnear.so back in front.
taker t/libuser.so 'f()' "${flags[@]}" libdep.so
clib libside.so 'int g(void); int side(void) { return g(); }' "${flags[@]}" libnear.so
program t/main '#include <stdio.h>
int side(void); int main(void) { printf("%d", side()); }' -Wl,-rpath,"$ORIGIN" "${flags[@]}" t/libuser.so libside.so
prints 1 t/main
refuses 1 elfisolate fuse --private 'libdep*' t -o out
says 'it would get g from' libfar.so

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
refuses 1 elfisolate fuse --private 'libdep*' libuser.so
says 'would no longer load' right/libx.so
exits 0 elfisolate fuse --private 'libdep*' libuser.so --force
prints 2 ./opener local=isolated/libuser.so api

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
says 'another definition to 1 name, such as g'
prints 2 ./opener local=isolated/libuser.so api

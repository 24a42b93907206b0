#!/usr/bin/env bash
# By a hard link, with a new SONAME, and with a part that it needs only through another.
source "$(dirname "$0")/../prelude.sh"

opener
giver t/libfar.so g 7
clib t/libnear.so 'int g(void); int f(void) { return g(); }' t/libfar.so -Wl,-rpath,"$ORIGIN"
taker t/libuser.so 'f()' t/libnear.so -Wl,-rpath,"$ORIGIN"
ln t/libuser.so t/other-name.so

exits 0 elfisolate fuse --private 'libfar*' --private 'libnear*' --into other-name.so t -o linked
rm linked/lib{far,near}.so
lazy_and_eager 7 ./opener local=linked/other-name.so api

refuses 1 elfisolate fuse --private 'libfar*' t/libuser.so -o indirect/
says 'name t/libnear.so as an input too'
exits 0 elfisolate fuse --private 'libfar*' t/libuser.so t/libnear.so -o indirect/
says 'linked in'
exits 0 elfisolate fuse --private 'libfar*' --private 'libnear*' --soname-suffix jl t/libuser.so -o renamed/
same libuser-jl.so "$(dynamic SONAME renamed/libuser-jl.so)"
rm t/libfar.so
lazy_and_eager 7 ./opener local=indirect/libuser.so api
lazy_and_eager 7 ./opener local=renamed/libuser-jl.so api

#!/usr/bin/env bash
# The private copy goes to m/, which holds another libother.so than the one in use.
source "$(dirname "$0")/../prelude.sh"

opener
giver lib/libdep.so f 20
giver lib/libother.so g 3
giver m/libother.so g 4
taker m/libu.so 'f() + g()' lib/lib{dep,other}.so -Wl,-rpath,"$ORIGIN/../lib"
taker m/libv.so 'f() + g()' lib/lib{dep,other}.so

elfisolate hide --private 'libdep*' --in-place m/libu.so
lazy_and_eager 23 ./opener local=m/libu.so api

# libv.so has no search path that could come first.
exits 0 elfisolate hide --private 'libdep*' --library-path lib --in-place m/libv.so
says 'also leads to another libother.so'

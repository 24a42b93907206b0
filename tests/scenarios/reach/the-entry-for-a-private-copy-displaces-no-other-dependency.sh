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

# libv.so has no search path that could come first, so it gets one.
exits 0 elfisolate hide --private 'libdep*' --library-path lib --in-place m/libv.so
no_warnings
lazy_and_eager 23 env LD_LIBRARY_PATH=lib ./opener local=m/libv.so api

# A library of the system gets no entry, so the change is refused.
giver m/libm.so.6 g 4
taker m/libw.so 'f()' lib/libdep.so -nostdlib -lm -lc
refuses 1 elfisolate hide --private 'libdep*' --library-path lib --in-place m/libw.so
says 'also leads to another libm.so.6'

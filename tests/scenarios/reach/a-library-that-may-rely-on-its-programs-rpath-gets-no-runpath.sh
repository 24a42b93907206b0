#!/usr/bin/env bash
# A RUNPATH would switch off the RPATH that libu.so inherits, through which it finds libother.so.
source "$(dirname "$0")/../prelude.sh"

giver lib/libdep.so f 2
giver lib/libother.so g 3
taker m/libu.so 'f() + g()' lib/lib{dep,other}.so
opener -Wl,--disable-new-dtags,-rpath,"$PWD/lib"
lazy_and_eager 5 ./opener local=m/libu.so api

elfisolate hide --private 'libdep*' --library-path lib --in-place m/libu.so
lazy_and_eager 5 ./opener local=m/libu.so api

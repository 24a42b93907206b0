#!/usr/bin/env bash
# In the copy, $ORIGIN/deps leads nowhere and the next entry leads to another libdep.so. The way back must come first.
source "$(dirname "$0")/../prelude.sh"

opener
giver p/deps/libdep.so f 2
giver old/libdep.so f 1
taker p/libu.so 'f()' p/deps/libdep.so -Wl,-rpath,"$ORIGIN/deps:$PWD/old"
lazy_and_eager 2 ./opener local=p/libu.so api

elfisolate set-needed --add libm.so.6 p/libu.so
lazy_and_eager 2 ./opener local=isolated/libu.so api

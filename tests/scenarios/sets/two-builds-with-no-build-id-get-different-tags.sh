#!/usr/bin/env bash
# With no build ID to tell two builds apart, the tag comes from their content.
source "$(dirname "$0")/../prelude.sh"

export CC='gcc -Wl,--build-id=none'
opener
for n in 1 2; do
    giver $n/libdep.so f $n
    taker $n/mod.so 'f()' $n/libdep.so -Wl,-rpath,"$ORIGIN"
    elfisolate hide --private 'libdep*' $n/mod.so -o out$n/
done
lazy_and_eager '1 1' ./opener local=1/mod.so api local=2/mod.so api
lazy_and_eager '1 2' ./opener local=out1/mod.so api local=out2/mod.so api

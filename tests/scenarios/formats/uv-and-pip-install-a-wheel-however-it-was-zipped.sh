#!/usr/bin/env bash
# uv holds a wheel to the specification, header by header.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_installers.sh"
installers

opener
giver outside/libdep.so.1 g 7
taker w/p/libp.so 'g()' outside/libdep.so.1 -Wl,-rpath,"$ORIGIN"
seq 999 > w/p/data
wheel=p-1-py3-none-any.whl
for style in plain stored zip64 streamed; do
    zips pack w $wheel $style
    elfisolate hide --private 'libdep*' --library-path outside $wheel
    prints '' zips verify isolated/$wheel
    for install in uv_install pip_install; do
        $install $style-$install isolated/$wheel
        lazy_and_eager 7 ./opener local=$style-$install/p/libp.so api
    done
done

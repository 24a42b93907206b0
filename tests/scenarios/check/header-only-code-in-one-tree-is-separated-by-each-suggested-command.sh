#!/usr/bin/env bash
# Two libraries of one folder have different versions of an inline variable.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
for n in 1 2; do
    cxxlib t/lib$n.so -xc++ - <<EOF
namespace msgpack { inline int table[$n] = {$n}; }
extern "C" int api() { return msgpack::table[0]; }
EOF
done
lazy_and_eager 1 ./opener global=t/lib1.so local=t/lib2.so api

cures elfisolate check t > suggested
while read -r cure; do
    eval "$cure"
    elfisolate check isolated/t
    lazy_and_eager 2 ./opener global=isolated/t/lib1.so local=isolated/t/lib2.so api
done < suggested

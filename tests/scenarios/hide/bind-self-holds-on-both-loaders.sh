#!/usr/bin/env bash
# After --bind-self a library calls its own api(), under glibc and under musl.
source "$(dirname "$0")/../prelude.sh"
need musl-gcc

for CC in gcc musl-gcc; do
    export CC
    fresh
    opener
    for n in 1 2; do
        clib lib$n.so "int api(void) { return $n; } int calls(void) { return api(); }"
    done
    lazy_and_eager 2 ./opener global=./lib2.so local=./lib1.so calls

    elfisolate hide --bind-self lib1.so
    lazy_and_eager '1 1' ./opener global=./lib2.so local=isolated/lib1.so calls api
done

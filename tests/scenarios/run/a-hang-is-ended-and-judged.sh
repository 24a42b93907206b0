#!/usr/bin/env bash
# A command that hangs is ended with all its children, and what it had loaded is judged.
source "$(dirname "$0")/../prelude.sh"

opener
clib lib1.so 'int is_ready(void) { return 0; }'
clib lib2.so 'int pause(void); int is_ready(void) { return 1; } int work(void) { return is_ready() || pause(); }'
prints 1 ./opener local=./lib2.so work

# shellcheck disable=SC2016
exits 1 elfisolate check --run --timeout 1 -- sh -c './opener global=./lib1.so local=./lib2.so work & echo $! > pid; wait'
says 'still running after 1 s' is_ready
fails kill -0 "$(< pid)"

exits 0 elfisolate fix --run --timeout 2 -- ./opener global=./lib1.so local=./lib2.so work
lazy_and_eager 1 ./opener global=./lib1.so local=./lib2.so work
refuses 2 elfisolate check --run --timeout 0 -- true

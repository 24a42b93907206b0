#!/usr/bin/env bash
# Where the loader writes no trace, saying "0 faults" would be a lie.
source "$(dirname "$0")/../prelude.sh"
need musl-gcc

program static 'int main(void) {}' -static
CC=musl-gcc program on-musl 'int main(void) {}'
refuses 2 elfisolate check --run -- ./static
says 'left no trace'
refuses 2 elfisolate check --run -- ./on-musl
says musl 'check PROGRAM'
refuses 2 elfisolate fix --run -- ./absent
says 'cannot run it'

exits 0 elfisolate check --run -- sh -c 'exit 3'
says 'exited with status 3' 'no clash'
exits 1 elfisolate check --strict --run -- sh -c 'exit 3'

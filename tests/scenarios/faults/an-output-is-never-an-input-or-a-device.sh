#!/usr/bin/env bash
# Only --in-place replaces an input, under whatever name it is reached.
source "$(dirname "$0")/../prelude.sh"

kinds d/libx.so 1
kinds e/libx.so 2
ln d/libx.so hard
ln -s d/libx.so soft
ln -s d alias
mkfifo pipe
tar cf d.tar d

is_its_own_output() {
    refuses 2 elfisolate hide --all "$1" -o "$2"
    says 'both an input and an output'
}
is_its_own_output d/libx.so hard
is_its_own_output d/libx.so soft
is_its_own_output d/libx.so alias
is_its_own_output soft d/../d/libx.so
is_its_own_output d .
is_its_own_output d.tar d.tar

refuses 2 elfisolate hide --all d/libx.so -o pipe
says 'not a regular file'
refuses 2 elfisolate hide --all d/libx.so e/libx.so
says 'two outputs'

#!/usr/bin/env bash
# One bit is flipped in each byte of each header of a wheel, and in the data of each member.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/formats/_installers.sh"

giver w/p/libp.so f 1
seq 999 > w/p/data
zips pack w p-1-py3-none-any.whl plain
zips flip p-1-py3-none-any.whl elfisolate set-runpath --add /x

# The first member's name, in its local header alone.
printf q | dd of=p-1-py3-none-any.whl bs=1 seek=30 conv=notrunc status=none
refuses 2 elfisolate set-runpath --add /x p-1-py3-none-any.whl
says 'cannot read it as a wheel' 'header'

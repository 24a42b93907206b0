#!/usr/bin/env bash
# One package has moved on to the next SONAME, or a file was built for musl or for another machine.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver build/libmodel.so.4 f 1
giver site/model/libmodel.so.6 f 1
taker site/robot/librobot.so 'f()' build/libmodel.so.4
package model LOCAL libmodel.so.6
package robot LOCAL librobot.so
refuses 1 elfisolate fix --run -- python3 -c 'import robot'
says 'install the release of model that has libmodel.so.4'

giver build/libc.musl-none.so.1 f 1
taker site/robot/librobot.so 'f()' build/libc.musl-none.so.1
refuses 1 elfisolate fix --run -- python3 -c 'import robot'
says 'it was built for musl'

# What a file for another machine lacks here is beside the point. Byte 18 is its e_machine.
printf '\xb7' | dd of=site/robot/librobot.so bs=1 seek=18 conv=notrunc status=none
[ "$(uname -m)" = x86_64 ] || exit 0
refuses 1 elfisolate fix --run -- python3 -c 'import robot'
says 'it is for another machine' 'install the build for this machine'
lacks 'which is not found'

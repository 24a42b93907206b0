#!/usr/bin/env bash
# Once out/ exists, -o out would mean out/t/, and the old build in out/ would ship.
source "$(dirname "$0")/../prelude.sh"

giver t/lib/libf.so.1 f 1
elfisolate set-soname --suffix x t -o out
refuses 2 elfisolate set-soname --suffix x t -o out
says 'earlier output of t' 'remove it'

elfisolate set-soname --name libnew.so.1 t -o named
refuses 2 elfisolate set-soname --name libnew.so.1 t -o named

# A folder of other things takes the output in, as often as it is asked to.
giver dist/libother.so g 1
elfisolate hide --all t -o dist
elfisolate hide --all t -o dist
elfisolate hide --all t -o out/
prints '' exports dist/t/lib/libf.so.1
prints '' exports out/t/lib/libf.so.1

# But what the input no longer has must not ship with it.
mv t/lib/lib{f,g}.so.1
refuses 1 elfisolate hide --all t -o dist --dry-run
refuses 1 elfisolate hide --all t -o dist
says dist/t lib/libf.so.1 'remove it'
exits 0 elfisolate hide --all t -o dist --allow leftovers

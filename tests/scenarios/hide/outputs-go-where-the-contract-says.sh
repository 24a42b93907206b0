#!/usr/bin/env bash
# The default folder, -o with a file or a folder, and --in-place through a link.
source "$(dirname "$0")/../prelude.sh"

hide() { elfisolate hide --prefix dep_ "$@"; }

kinds libx.so.1.2 1
ln -s libx.so.1.2 libx.so.1
kinds liby.so 2
mkdir there

refuses 0 elfisolate hide --all --dry-run libx.so.1
says 'would write isolated/libx.so.1'

hide libx.so.1
hide liby.so -o there
hide liby.so -o new/
hide liby.so -o deep/file
hide liby.so libx.so.1 -o both
same 'both/libx.so.1 both/liby.so deep/file isolated/libx.so.1 new/liby.so there/liby.so' \
    "$(find -- */ -type f | LC_ALL=C sort | xargs)"

hide --in-place libx.so.1
prints libx.so.1.2 readlink libx.so.1
prints probe exports libx.so.1.2

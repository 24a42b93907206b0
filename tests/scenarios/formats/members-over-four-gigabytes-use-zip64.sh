#!/usr/bin/env bash
# An edited library of that size, and the members that lie behind it.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/formats/_installers.sh"
installers

opener
giver w/p/libbig.so f 1
giver w/p/libsmall.so g 2
truncate -s 4100M w/p/libbig.so
wheel=p-1-py3-none-any.whl
zips pack w $wheel stored
elfisolate set-runpath --add /x --in-place $wheel
run zips verify $wheel
same 0 "$STATUS"
says p/libbig.so p/libsmall.so RECORD
for install in uv_install pip_install; do
    $install site $wheel
    prints /x dynamic RUNPATH site/p/libbig.so
    prints '1 2' ./opener local=site/p/libbig.so local=site/p/libsmall.so f g
    rm -rf site cache
done

#!/usr/bin/env bash
# conda and uv link an installed file to their cache, which an edit in place must not change.
source "$(dirname "$0")/../prelude.sh"

kinds in.so 1
cp in.so before
ln in.so cache.so
chmod 444 in.so

elfisolate hide --all --in-place in.so
cmp cache.so before
prints '' exports in.so
prints 444 stat -c %a in.so

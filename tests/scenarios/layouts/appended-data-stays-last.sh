#!/usr/bin/env bash
# A payload that is found from the end of the file is still there, and only there.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"

with_rival
kinds in.so 1
seq 5000 > payload
cat payload >> in.so

grow in.so out.so
works out.so
tail -c "$(size payload)" out.so | cmp - payload
prints 1 count -a '^4999$' out.so

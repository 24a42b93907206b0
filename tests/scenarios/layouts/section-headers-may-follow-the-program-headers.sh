#!/usr/bin/env bash
# They then lie where the program headers would grow.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/layouts/_growing.sh"
need python3 eu-strip llvm-strip

with_rival
ld -shared --verbose | sed -n '/^=====/,/^=====/{/^=====/d;s/+ SIZEOF_HEADERS/+ 0xc00/;p}' > roomy.ld
kinds in.so 1 -T roomy.ld
python3 "$T/layout/headers-first.py" in.so

grow in.so out.so
lint in.so out.so
survives out.so
